"""The link that adds a bot to a server, with the least that Scrubjay needs."""

import discord

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    attach_files=True,
    read_message_history=True,  # for context, catching up, and finding a reply already sent
)


def invite_link(application: int) -> str:
    return discord.utils.oauth_url(
        application, permissions=PERMISSIONS, scopes=("bot", "applications.commands")
    )


def lacking(granted: discord.Permissions) -> str:
    """What is missing, as Discord's settings name it."""
    names = [name.replace("_", " ").title() for name, on in PERMISSIONS & ~granted if on]
    return ", ".join(names).replace("Read Messages", "View Channel")
