"""The Slack part of `scrubjay init`."""

from functools import partial

from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay.setup.answers import Answers
from scrubjay.slack.checks import APP_TOKEN_PAGE, BOT_TOKEN_PAGE, check_events, open_inspector
from scrubjay.slack.manifest import creation_link


def connect_slack(answers: Answers, url: str | None) -> list[str]:
    """Returns the workspace's team, unless the person skips."""
    bot = answers.bot
    print(f"1. Create the app with this link, and install it:\n\n{creation_link(bot, url)}\n")
    print(f"2. Copy the bot token from {BOT_TOKEN_PAGE}.")
    teams = answers.credential("slack_bot_token", "Bot token, xoxb-…", partial(_teams, bot=bot))
    if not (teams and (_http(answers) if url else _socket_mode(answers))):
        answers.discard()
        return []
    answers.save()
    return teams


def _socket_mode(answers: Answers) -> str | None:
    print(f"3. Generate a token under {APP_TOKEN_PAGE}.")
    check = partial(check_events, bot=answers.bot)
    return answers.credential("slack_app_token", "App token, xapp-…", check)


def _http(answers: Answers) -> str | None:
    print("3. Copy the signing secret from Basic Information.")
    answers.accept({answers.variable("slack_app_token"): ""})  # it would select Socket Mode
    check = partial(check_events, bot=answers.bot)
    if found := answers.credential("slack_signing_secret", "Signing secret", check):
        print(f"{found}.")
    return found


async def _teams(settings: Settings, bot: str) -> list[str]:
    async with open_inspector(settings, bot) as slack:
        workspaces = await slack.workspaces()
        print(f"The app is installed in {', '.join(workspaces.values())}")
        try:
            await slack.check_scopes()
        except Problem as problem:  # the token stays the same when this is mended
            print(problem)
        return [f"team:slack:{id}" for id in workspaces]
