"""Each fault gives one line that names its cause, and no traceback."""

import pytest

from tests.conftest import only
from tests.servers import RedisServer, free_port


def assert_one_line(finished, *words):
    problems = [line for line in finished.err.splitlines() if " INFO " not in line]
    assert finished.status == 1
    assert len(problems) == 1, finished.err
    assert all(word in problems[0] for word in words), finished.err


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"SCRUBJAY_MODLE": "x"}, ["SCRUBJAY_MODLE is not a setting", "model"]),
        ({"SCRUBJAY_REDIS_URL": "localhost:6379"}, ["SCRUBJAY_REDIS_URL", "redis://"]),
        ({"SCRUBJAY_MODEL": "gpt"}, ["needs a provider"]),
        ({"SCRUBJAY_MODEL": "anthropic:claude-sonnet-5-6"}, ["ANTHROPIC_API_KEY"]),
        ({"SCRUBJAY_MODEL": "nobody:x"}, ["nobody:x"]),
        ({"SCRUBJAY_MODEL_BASE_URL": "http://127.0.0.1:1/v1"}, ["set SCRUBJAY_MODEL"]),
        ({"SCRUBJAY_HOME": "/dev/null/home"}, ["/dev/null/home"]),
    ],
)
async def test_a_wrong_setting(scrubjay, env, words):
    assert_one_line(await scrubjay.run("chat", **env), *words)


async def test_an_unreachable_redis_is_named_without_its_password(scrubjay):
    finished = await scrubjay.run(
        "chat", SCRUBJAY_REDIS_URL=f"redis://:hush@127.0.0.1:{free_port()}"
    )
    assert_one_line(finished, "Cannot use Redis at redis://127.0.0.1", "SCRUBJAY_REDIS_URL")
    assert "hush" not in finished.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--appendonly no", "Set appendonly yes"),
        ("--appendonly yes --maxmemory 50mb --maxmemory-policy volatile-lru", "noeviction"),
        ("--requirepass hush", "password"),
    ],
)
async def test_an_outside_server_that_will_not_do(scrubjay, options, words):
    with RedisServer(*options.split()) as server:
        assert_one_line(await scrubjay.run("chat", SCRUBJAY_REDIS_URL=server.url), words)


async def test_a_store_of_a_newer_format_is_left_alone(scrubjay, redis_server, redis, prefix):
    await redis.set(f"{prefix}:format", 2)
    outside = {"SCRUBJAY_REDIS_URL": redis_server.url, "SCRUBJAY_REDIS_PREFIX": prefix}
    assert_one_line(await scrubjay.run("chat", input="/remember x", **outside), "format 2")
    assert await redis.keys(f"{prefix}*") == [f"{prefix}:format".encode()]


async def test_running_without_a_platform(scrubjay):
    assert_one_line(await scrubjay.run("run"), "SLACK_BOT_TOKEN", "DISCORD_TOKEN")


async def test_a_wrong_token(scrubjay, chat):
    for name in [name for name in chat.env if name.endswith("TOKEN")]:
        assert_one_line(await scrubjay.run("run", **chat.env | {name: "wrong"}), name)


async def test_an_unreachable_platform(scrubjay, chat):
    url = f"http://127.0.0.1:{free_port()}/api/"
    env = chat.env | {f"SCRUBJAY_{chat.name.upper()}__API_URL": url}
    assert_one_line(await scrubjay.run("run", **env), "could not be reached", url)


@only("discord")
async def test_discord_names_what_is_missing(scrubjay, chat):
    unnamed = await scrubjay.run("gateway", **chat.env | {"SCRUBJAY_DISCORD__GUILDS": ""})
    assert_one_line(unnamed, f"SCRUBJAY_DISCORD__GUILDS={chat.guild_id}")
    away = {"SCRUBJAY_DISCORD__GATEWAY_URL": f"ws://127.0.0.1:{free_port()}"}
    assert_one_line(await scrubjay.run("gateway", **chat.env | away), "gateway")
    chat.message_content_allowed = False
    assert_one_line(await scrubjay.run("gateway", **chat.env), "Message Content")
