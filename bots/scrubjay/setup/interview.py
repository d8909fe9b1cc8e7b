"""`scrubjay init`: the model, then each platform, then the notes taught in the terminal."""

import asyncio
import os

from scrubjay.access import team_of
from scrubjay.cli import transfer
from scrubjay.errors import Problem
from scrubjay.model_choice import DEFAULTS, choose_model
from scrubjay.settings import Settings
from scrubjay.setup.answers import Answers
from scrubjay.setup.questions import agree, ask, ask_secret, choose
from scrubjay.store.connection import open_store

_LOCAL = "team:local"
_PROVIDERS = {model.partition(":")[0]: (key, model) for key, model in DEFAULTS.items()}


def interview(bot: str, url: str | None) -> None:
    answers = Answers(bot)
    try:
        _model(answers)
        teams = []
        if agree("\nSet up Slack?"):
            from scrubjay.setup.slack_steps import connect_slack

            teams += connect_slack(answers, url)
        if agree("\nSet up Discord?"):
            from scrubjay.setup.discord_steps import connect_discord

            teams += connect_discord(answers)
        _offer_local_notes(answers.settings, teams)
    except (EOFError, KeyboardInterrupt) as stop:
        print("\nStopped. What was saved is kept; `scrubjay init` can be run again.")
        raise SystemExit(1 if isinstance(stop, EOFError) else 130) from None
    start = "run" if answers.settings.has_platforms else "chat"
    print(f"\n`scrubjay doctor` checks everything, and `scrubjay {start}` starts it.")


def _model(answers: Answers) -> None:
    if answers.settings.model:
        print(f"The model is {answers.settings.model}. Skip to keep it.")
    print("A server is any that speaks OpenAI's API, such as Ollama, vLLM or llama.cpp.")
    while kind := choose("Where does the model run?", [*_PROVIDERS, "server"]):
        values = _server(answers.settings) if kind == "server" else _provider(kind)
        if answers.attempt(values, _try_model):
            answers.save()
            return


def _provider(provider: str) -> dict[str, str]:
    variable, default = _PROVIDERS[provider]
    name = ask("The model's name", default.partition(":")[2]).removeprefix(f"{provider}:")
    return {
        "SCRUBJAY_MODEL": f"{provider}:{name}",
        "SCRUBJAY_MODEL_BASE_URL": "",
        variable: _key(variable, "Its API key"),
    }


def _server(settings: Settings) -> dict[str, str]:
    url = ask("The server's address", settings.model_base_url or "http://localhost:11434/v1")
    known = url == settings.model_base_url
    name, question = "", "Its API key, if it needs one"
    while not name:
        name = ask("The model's name there", (settings.model or "") if known else "")
    return {
        "SCRUBJAY_MODEL_BASE_URL": url,
        "SCRUBJAY_MODEL": name,
        # One server's key is not sent to another.
        "SCRUBJAY_MODEL_API_KEY": (
            _key("SCRUBJAY_MODEL_API_KEY", question) if known else ask_secret(question)
        ),
    }


def _key(variable: str, question: str) -> str:
    current = os.environ.get(variable, "")
    return ask_secret(question + " (Enter keeps the one that is set)" * bool(current)) or current


async def _try_model(settings: Settings) -> bool:
    from scrubjay.setup.model_check import NO_TOOLS, calls_tools

    if settings.model_base_url and not os.environ["SCRUBJAY_MODEL_BASE_URL"]:
        raise Problem(f"{settings.home / 'config.toml'} sets model_base_url. Remove it there.")
    endpoints = choose_model(settings, bot="")  # the one for bots without their own
    assert endpoints
    has_tools = await calls_tools(endpoints[0], settings.model_timeout)
    print("The model answers, and calls tools." if has_tools else NO_TOOLS)
    return True


def _offer_local_notes(settings: Settings, connected: list[str]) -> None:
    teams = sorted({team_of(settings, team) for team in connected} - {_LOCAL})
    count = asyncio.run(_count_local(settings)) if teams else 0
    notes = "1 note" if count == 1 else f"{count:,} notes"
    for team in teams if count else ():
        if agree(f"\nCopy the {notes} taught in the terminal to {team}, for all its members?"):
            asyncio.run(_copy_local(settings, team))


async def _count_local(settings: Settings) -> int:
    async with open_store(settings) as store:
        await store.mirror.sync(_LOCAL)
        return len(await store.memory.notes.everything(_LOCAL))


async def _copy_local(settings: Settings, team: str) -> None:
    async with open_store(settings) as store:
        await transfer.copy(store, _LOCAL, team, as_json=False)
        await store.mirror.sync(team)
