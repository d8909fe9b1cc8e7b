"""The Discord part of `scrubjay init`."""

from functools import partial

from scrubjay.discord.checks import open_inspector
from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay.setup.answers import Answers
from scrubjay.setup.questions import agree, ask
from scrubjay_memory.note import printable


def connect_discord(answers: Answers) -> list[str]:
    """Returns the teams of the servers that the person picks."""
    print("1. Create an application at https://discord.com/developers/applications.")
    print("2. Under Bot, turn on Message Content Intent, then press Reset Token and copy it.")
    invite = answers.credential("discord_token", "Bot token", partial(_invite, bot=answers.bot))
    joined = _servers(answers, invite) if invite else {}
    if not joined:
        answers.discard()
        return []
    named = answers.settings.discord.guilds
    picked = _pick(joined, named)
    others = [id for id in named if id not in joined]  # another bot may answer there
    answers.accept({"SCRUBJAY_DISCORD__GUILDS": ",".join([*others, *picked])})
    answers.save()
    return [f"team:discord:{id}" for id in picked]


def _servers(answers: Answers, invite: str) -> dict[str, str]:
    print(f"3. Add the bot to your server with this link:\n\n{invite}\n")
    ask("Press Enter when it is there")
    while not (joined := answers.attempt({}, partial(_joined, bot=answers.bot))):
        if not agree("No server has the bot yet. Look again?"):
            return {}
    return joined


def _pick(joined: dict[str, str], named: list[str]) -> list[str]:
    ids = {str(number): id for number, id in enumerate(joined, 1)}
    for number, id in ids.items():
        print(f"  {number}) {printable(joined[id])} ({id})")
    # Anyone can add a public bot to a server of their own, so several are never assumed.
    usual = [number for number, id in ids.items() if id in named or len(ids) == 1]
    while True:
        answer = ask("Whose members should it answer? Give the numbers", ",".join(usual))
        picked = [ids.get(word, word) for word in answer.replace(",", " ").split()]
        if picked and all(id in joined for id in picked):
            return list(dict.fromkeys(picked))
        print("Give numbers from the list, separated by commas.")


async def _invite(settings: Settings, bot: str) -> str:
    async with open_inspector(settings, bot) as discord:
        print(f"The bot is {discord.name}.")
        try:
            await discord.check_intent()
        except Problem as problem:  # the token stays the same when this is mended
            print(problem)
        return discord.invite


async def _joined(settings: Settings, bot: str) -> dict[str, str]:
    async with open_inspector(settings, bot) as discord:
        return await discord.joined()
