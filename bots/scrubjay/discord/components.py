"""Posts as Discord messages."""

import re
from typing import Any

import discord

from scrubjay.chat.posts import Post
from scrubjay.chat.splitting import split_post

_CONTENT, _INPUT = 2000, 4000
# An underscore inside a word, or a mark that stands alone, formats nothing.
_MARKUP = re.compile(r"[\\`*|~\[<]|(?<![^\W_])_|_(?![^\W_])|^[ \t]*(?:[>#-])", re.MULTILINE)


def escape(text: str) -> str:
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def content(post: Post) -> str:
    text = post.text if post.markdown else escape(post.text)
    return f"{text}\n{post.link}" if post.link else text


def split(post: Post) -> list[Post]:
    post = post.flattened()
    limit = _CONTENT - (len(post.link) + 1 if post.link else 0)
    return split_post(post, limit, len if post.markdown else lambda text: len(escape(text)))


def view(post: Post) -> discord.ui.View:
    buttons = discord.ui.View(timeout=None)
    for button in post.buttons:
        # All that a click needs is in its id, so buttons outlive any process.
        id = f"{button.asks}|{button.command}"
        buttons.add_item(discord.ui.Button(label=button.label, custom_id=id))
    buttons.stop()  # or the client would keep it for ever, to dispatch clicks
    return buttons


def body(post: Post, *, ephemeral: bool = False) -> dict[str, Any]:
    return {
        "content": content(post),
        "components": view(post).to_components(),
        "flags": discord.MessageFlags(ephemeral=ephemeral, suppress_embeds=True).value,
        "allowed_mentions": discord.AllowedMentions.none().to_dict(),
    }


def form(label: str, initial: str, command: str) -> discord.ui.Modal:
    modal = discord.ui.Modal(title=label, custom_id=f"|{command}")
    field: discord.ui.TextInput[Any] = discord.ui.TextInput(
        custom_id="text",
        style=discord.TextStyle.paragraph,
        default=initial if 0 < len(initial) <= _INPUT else None,
    )
    modal.add_item(discord.ui.Label(text=label, component=field))
    modal.stop()
    return modal
