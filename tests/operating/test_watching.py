import json
import logging

import aiohttp
from pydantic import TypeAdapter, ValidationError

from scrubjay.process.logs import _Handler
from tests.conftest import only
from tests.servers import free_port
from tests.standins import Fail, until


@only("slack")
async def test_a_message_can_be_followed_and_its_words_are_nowhere(scrubjay, chat, model):
    port, ann = free_port(), chat.add_user("Ann")
    scrubjay.env |= chat.env | model.env | {"SCRUBJAY_METRICS__PORT": str(port)}
    await scrubjay.start("run", SCRUBJAY_EMBEDDING_MODEL="none")
    await chat.connected()
    model.then("canary answer", Fail(400, message="canary echo"))
    said = await chat.dm(ann, "canary question")
    await until(lambda: "turn finished" in scrubjay.logs())
    await chat.dm(ann, "!remember I keep a canary")
    await until(lambda: scrubjay.logs().count("turn finished") == 2)
    await chat.dm(ann, "canary again")
    await until(lambda: scrubjay.logs().count("turn finished") == 3)

    lines = [json.loads(line) for line in scrubjay.logs().splitlines() if said.id in line]
    way = {"accepted", "turn started", "model call", "sent", "turn finished"}
    assert {line["event"] for line in lines} == way
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:
        assert await (await http.get("/health")).text() == "ok\n"
        metrics = await (await http.get("/metrics")).text()
    assert "scrubjay_turns_set_aside 1.0" in metrics
    assert "scrubjay_model_calls_total 1.0" in metrics
    assert "canary" not in scrubjay.logs() + metrics
    assert "1, with 0 turns running" in await scrubjay.ok("status")


def test_a_crash_is_logged_without_the_words_that_it_quotes(capsys):
    for name in ("scrubjay.turn", "some_sdk"):
        logger = logging.Logger(name)
        logger.addHandler(_Handler(structured=True))
        try:
            TypeAdapter(int).validate_python("canary")
        except ValidationError as error:
            logger.exception("It failed: %s", error)
    logged = capsys.readouterr().err
    assert "validate_python" in logged
    assert "canary" not in logged
