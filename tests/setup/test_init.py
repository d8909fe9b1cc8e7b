import asyncio
import json
import os
import pty
import re
import signal
from urllib.parse import parse_qs, urlsplit

import pytest
from dotenv import dotenv_values

from scrubjay.slack.manifest import manifest
from tests.standins import until
from tests.standins.discord_gateway import TOKEN
from tests.standins.discord_guild import ATTACH, READ_HISTORY, SEND, SEND_IN_THREADS, VIEW
from tests.standins.model import KEY
from tests.standins.slack_arguments import APP_TOKEN, BOT_TOKEN

SKIP = [""]
ANTHROPIC = ["anthropic", "", KEY]
SLACK = ["y", BOT_TOKEN, APP_TOKEN]
DISCORD = ["y", TOKEN, "", ""]


async def init(scrubjay, *parts, flags=(), **env):
    answers = "".join(f"{answer}\n" for part in parts for answer in part)
    return await scrubjay.ok("init", *flags, input=answers, **env)


def saved(scrubjay):
    return dotenv_values(scrubjay.home / ".env")


def query_of(start, out):
    return parse_qs(urlsplit(re.search(rf"{start}\S+", out)[0]).query)


async def test_a_first_run_leaves_a_deployment_that_the_doctor_passes(scrubjay, slack, discord):
    slack.add_user("Mia", admin=True)
    out = await init(scrubjay, ANTHROPIC, SLACK, DISCORD)

    assert (scrubjay.home / ".env").stat().st_mode & 0o777 == 0o600
    assert not any(secret in out for secret in (KEY, BOT_TOKEN, APP_TOKEN, TOKEN))
    assert json.loads(query_of("https://api.slack.com/apps", out)["manifest_json"][0]) == manifest()
    invite = query_of("https://discord.com/oauth2", out)
    assert invite["client_id"] == [discord.bot_id]
    assert invite["permissions"] == [str(VIEW | SEND | SEND_IN_THREADS | READ_HISTORY | ATTACH)]
    checked = await scrubjay.ok("doctor")
    assert all(f"ok   {subject}" in checked for subject in ("Tool", "Slack", "Discord servers"))


async def test_everything_can_be_skipped(scrubjay):
    assert "scrubjay chat" in await init(scrubjay, SKIP, SKIP, SKIP)
    assert not saved(scrubjay)


async def test_a_refused_answer_is_asked_for_again_with_the_cause(scrubjay):
    out = await init(
        scrubjay,
        ["gemini", "server", "localhost", "llama", "", "anthropic", "", "wrong", *ANTHROPIC],
        ["maybe", "y", APP_TOKEN, "xoxb-é", "xoxb-wrong", BOT_TOKEN, "xapp-wrong", APP_TOKEN],
        ["y", "wrong", TOKEN, "", "7", "1"],
    )
    causes = ["one of: anthropic", "must be a URL", "refused the API key", "y or n"]
    causes += ["must start with xoxb-", "unusual character", "invalid_auth. Check SLACK_BOT_TOKEN"]
    causes += ["Check SLACK_APP_TOKEN", "Discord refused the token", "numbers from the list"]
    assert [cause for cause in causes if cause not in out] == []
    assert not any("wrong" in value or "localhost" in value for value in saved(scrubjay).values())


async def test_a_second_run_loses_nothing(scrubjay):
    file = scrubjay.home / ".env"
    file.write_text("# mine\nexport OTHER='a b'\nSCRUBJAY_WORKERS=2")
    file.chmod(0o644)
    await init(scrubjay, ANTHROPIC, SLACK, DISCORD)
    first = file.read_text()
    assert first.startswith("# mine\nexport OTHER='a b'\nSCRUBJAY_WORKERS=2\n")
    assert file.stat().st_mode & 0o777 == 0o600

    await init(scrubjay, ["anthropic", "", ""], ["y", "", ""], ["y", "", "", ""])
    await init(scrubjay, SKIP, SKIP, SKIP)
    assert file.read_text() == first


async def test_moving_from_a_server_to_a_provider_drops_the_address(scrubjay, model):
    model.then("I have no tools.")
    out = await init(scrubjay, ["server", f"{model.url}/v1", "small", ""], SKIP, SKIP)
    assert "did not call the tool" in out
    assert saved(scrubjay)["SCRUBJAY_MODEL"] == "small"

    await init(scrubjay, ANTHROPIC, SKIP, SKIP)
    await scrubjay.ok("doctor")
    assert [request.api for request in model.requests] == ["chat", "anthropic", "anthropic"]


async def test_half_a_platform_is_not_saved(scrubjay, discord):
    discord.joined.clear()
    out = await init(scrubjay, SKIP, ["y", BOT_TOKEN, ""], ["y", TOKEN, "", "y", "n"])
    assert out.count("No server has the bot yet") == 2
    assert not saved(scrubjay)


async def test_a_missing_scope_or_intent_is_named_and_the_token_kept(scrubjay, slack, discord):
    slack.scopes.remove("im:history")
    discord.message_content_allowed = False
    out = await init(scrubjay, SKIP, SLACK, DISCORD)
    assert "lacks im:history" in out
    assert "Message Content intent is off" in out
    assert {"SLACK_BOT_TOKEN", "DISCORD_TOKEN"} <= saved(scrubjay).keys()


async def test_only_the_picked_servers_are_answered(scrubjay, discord):
    other = discord.snowflake()
    discord.joined[other] = "Elsewhere"
    (scrubjay.home / ".env").write_text("SCRUBJAY_DISCORD__GUILDS=42\n")
    out = await init(scrubjay, SKIP, SKIP, ["y", TOKEN, "", "", other])
    assert "numbers from the list" in out  # with several, Enter picks none
    assert saved(scrubjay)["SCRUBJAY_DISCORD__GUILDS"] == f"42,{other}"


async def test_another_bot_can_be_set_up_over_http(scrubjay, slack):
    slack.add_user("Mia", admin=True)
    flags = ["--bot", "night-owl", "--url", "https://jay.example.com"]
    out = await init(scrubjay, ANTHROPIC, ["y", BOT_TOKEN, "signing"], SKIP, flags=flags)
    assert "jay.example.com%2Fslack%2Fevents" in out
    assert "ok   Slack events of night-owl: HTTP" in await scrubjay.ok("doctor")


async def test_it_says_when_the_shell_overrides_what_it_saved(scrubjay):
    out = await init(scrubjay, SKIP, SLACK, SKIP, SLACK_BOT_TOKEN="xoxb-old")
    assert "SLACK_BOT_TOKEN is also set in your shell" in out


async def test_notes_from_the_terminal_are_copied_once_and_only_if_asked(scrubjay, slack, discord):
    await scrubjay.ok("memory", "add", "--scope", "team:local", "We deploy on Tuesdays")
    for _ in range(2):
        await init(scrubjay, SKIP, SLACK, DISCORD, ["n", "y"])
    assert await scrubjay.notes(slack.team_scope) == ["We deploy on Tuesdays"]
    assert await scrubjay.notes(discord.team_scope) == []


async def test_the_end_of_input_stops_it_and_keeps_what_was_saved(scrubjay):
    finished = await scrubjay.run("init", input="\n".join([*SKIP, *SLACK, "y"]))
    assert (finished.status, finished.err) == (1, "")
    assert saved(scrubjay)["SLACK_APP_TOKEN"] == APP_TOKEN


async def test_a_terminal_hides_secrets_and_ctrl_c_leaves_no_traceback(scrubjay):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = await scrubjay.spawn("init", start_new_session=True, **streams)
    scrubjay.processes.append(process)
    screen, loop = bytearray(), asyncio.get_running_loop()
    loop.add_reader(ours, lambda: screen.extend(os.read(ours, 4096)))
    try:
        for prompt, answer in (("skips): ", ""), ("[y/N] ", "y"), ("xoxb-… (Enter", BOT_TOKEN)):
            await until(lambda prompt=prompt: prompt.encode() in screen, 60)
            os.write(ours, f"{answer}\n".encode())
        await until(lambda: b"App token" in screen)
        process.send_signal(signal.SIGINT)
        assert await process.wait() == 130
        await until(lambda: b"Stopped" in screen)
    finally:
        loop.remove_reader(ours)
        os.close(ours)
        os.close(theirs)
    assert BOT_TOKEN.encode() not in screen
    assert b"Traceback" not in screen


@pytest.mark.parametrize("flag", [("--bot", "two words"), ("--url", "http://jay.example.com")])
async def test_a_wrong_flag_is_refused_before_any_question(scrubjay, flag):
    finished = await scrubjay.run("init", *flag)
    assert (finished.status, finished.out) == (2, "")
    assert flag[0] in finished.err
