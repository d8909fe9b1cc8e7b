"""Shows posts in a terminal."""

from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.text import Text

from scrubjay.chat.posts import Post


def choices(post: Post) -> str:
    """A terminal has no buttons, so it shows the commands that they stand for."""
    return "   ".join(f"/{b.command}{' TEXT' * bool(b.asks)}" for b in post.buttons)


def plain(post: Post) -> str:
    return "\n".join(filter(None, [post.text, choices(post)]))


def rendered(post: Post) -> RenderableType:
    if post.markdown:
        return Markdown(post.text, hyperlinks=False)
    return Text.assemble(post.text, (f"\n{choices(post)}" if post.buttons else "", "cyan"))


def as_ansi(post: Post, console: Console) -> str:
    with console.capture() as captured:
        console.print(rendered(post))
    return captured.get()
