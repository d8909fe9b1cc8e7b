import asyncio
import os
import pty
import re

import pytest

from tests.servers import free_port
from tests.standins import Call, Fail, Hold, until


async def test_a_newcomer_without_a_key_can_remember_teach_approve_and_ask(scrubjay):
    lines = "/remember I like tea\n/teach We deploy on Tuesdays\n/approve\nWhen do we ship code?\n"
    out = await scrubjay.ok("chat", "--user", "Ann", input=lines)
    assert out.count("Approved by ann") == 1
    assert "These notes match:\n• We deploy on Tuesdays" in out
    assert out.count("To connect a model") == 1
    assert await scrubjay.notes("user:local:ann") == ["I like tea"]


async def test_only_a_named_manager_approves_and_the_proposer_hears_of_it(scrubjay):
    scrubjay.env["SCRUBJAY_MANAGERS"] = "mia"
    assert "Only a manager" in await scrubjay.ok(
        "chat", "--user", "bob", input="/teach Lunch is at one\n/approve"
    )
    assert "bob proposes" in await scrubjay.ok("chat", "--user", "mia", input="/approve\n")
    assert "Approved by mia" in await scrubjay.ok("chat", "--user", "bob")


@pytest.mark.parametrize(
    ("environment", "api"),
    [("env", "chat"), ("anthropic_env", "anthropic"), ("openai_env", "responses")],
)
async def test_each_provider_calls_tools_and_one_key_picks_its_model(
    scrubjay, model, environment, api
):
    model.then(
        Call("memory_write", text="Ann likes tea", scope="user", quote="I like tea"), "Noted", "Tea"
    )
    out = await scrubjay.ok(
        "chat",
        "--user",
        "ann",
        input="I like tea\nWhat do I like?\n",
        **getattr(model, environment),
    )
    assert out.splitlines()[-2:] == ["Noted", "Tea"]
    assert {request.api for request in model.requests} == {api}
    assert "Ann likes tea" in model.requests[-1].system
    assert model.requests[0].tools[:5] == [
        f"memory_{x}" for x in ("search", "list", "read", "write", "forget")
    ]


async def test_an_unreachable_model_names_the_cause_and_the_turn_can_be_retried(scrubjay, model):
    away = model.env | {"SCRUBJAY_MODEL_BASE_URL": f"http://127.0.0.1:{free_port()}/v1"}
    finished = await scrubjay.run("chat", input="/remember I like tea\nDo I like tea?\n", **away)
    assert "the connection to the model stand-in at http://127.0.0.1" in finished.out
    assert "These notes match:\n• I like tea" in finished.out
    assert finished.err == ""

    (turn,) = await scrubjay.json("turns", "list")
    await scrubjay.ok("turns", "retry", turn["id"])
    model.then("You do")
    assert await scrubjay.ok("chat", **model.env) == "You do\n"
    assert await scrubjay.json("turns", "list") == []


async def test_a_wrong_key_is_not_retried(scrubjay, model):
    out = await scrubjay.ok(
        "chat", input="hi\n", **model.anthropic_env | {"ANTHROPIC_API_KEY": "wrong"}
    )
    assert "refused the API key" in out


@pytest.mark.parametrize("command", ["chat", "mcp"])
async def test_a_mistyped_bot_does_not_run_with_default_settings(scrubjay, command):
    env = {"SCRUBJAY_BOTS__SCOUT__INSTRUCTIONS": "Be brief."}
    refused = await scrubjay.run(command, "--bot", "scuot", **env)
    assert refused.status == 1
    assert "no bot called scuot. Choose from: scrubjay, scout." in refused.err
    await scrubjay.ok(command, "--bot", "Scout", **env)


async def test_a_second_model_takes_over(scrubjay, model):
    model.script = lambda request: "From the spare" if request.model == "spare" else Fail(503)
    out = await scrubjay.ok("chat", input="hi\n", SCRUBJAY_FALLBACK_MODEL="spare", **model.env)
    assert out == "From the spare\n"


async def test_a_reply_cannot_drive_the_terminal(scrubjay, model):
    model.then("\x1b]0;title\x07[bold]text")
    assert await scrubjay.ok("chat", input="hi\n", **model.env) == "]0;title[bold]text\n"


async def test_search_says_when_it_runs_on_keywords(scrubjay, tmp_path):
    await scrubjay.ok("memory", "add", "--scope", "team:local", "We deploy on Tuesdays")
    found = await scrubjay.run(
        "memory", "search", "--scope", "team:local", "deploy",
        HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1",
    )  # fmt: skip
    assert "We deploy on Tuesdays" in found.out
    assert re.fullmatch("Search runs on keywords only: .*\n", found.err)


async def test_at_a_keyboard_a_reply_grows_and_typing_interrupts_it(scrubjay, model):
    ours, theirs = pty.openpty()
    screen = bytearray()
    asyncio.get_running_loop().add_reader(ours, lambda: screen.extend(os.read(ours, 65536)))
    env = model.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    process = await scrubjay.spawn("chat", env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    try:
        await until(lambda: b"> " in screen or b">" in screen)
        model.then(Hold("never shown", first="Once upon"), "A **bold** end")
        os.write(ours, b"a storx\x7fy\r")
        await until(lambda: b"upon" in screen)
        os.write(ours, b"shorter\r")
        await until(lambda: b"end" in screen)
        os.write(ours, b"\x04")
        assert await process.wait() == 0
    finally:
        asyncio.get_running_loop().remove_reader(ours)
        if process.returncode is None:
            process.kill()
    assert model.requests[0].cancelled_at
    assert model.requests[1].last.endswith("a story\n\nshorter")
    assert b"**" not in screen
    assert re.search(rb"\x1b\[(0;)?1mbold", screen)
