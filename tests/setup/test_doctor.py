import pytest

from scrubjay_memory.search import DEFAULT_MODEL
from tests.conftest import only
from tests.standins import Fail
from tests.standins.discord_guild import EVERYONE, SEND, SEND_IN_THREADS


@pytest.fixture
def scrubjay(scrubjay, model):
    scrubjay.env |= model.env
    return scrubjay


async def failures(scrubjay, config="", **env):
    """The failed checks, by subject."""
    (scrubjay.home / "config.toml").write_text(config)
    finished = await scrubjay.run("doctor", **env)
    lines = finished.out.splitlines()
    assert all(line.startswith(("ok   ", "FAIL ", "skip ")) for line in lines)
    failed = dict(line[5:].split(": ", 1) for line in lines if line.startswith("FAIL"))
    assert (finished.status, finished.err) == (int(bool(failed)), "")
    return failed


def reviewed_in(chat, channel, team=None):
    return f'[review_channels]\n"{team or chat.team_scope}" = "{chat.channel_scope(channel)}"'


async def review_fault(scrubjay, chat, channel, **env):
    (fault,) = (await failures(scrubjay, reviewed_in(chat, channel), **chat.env | env)).values()
    return fault


async def test_a_sound_deployment_passes_and_nothing_is_posted(scrubjay, chat):
    mia, leads = chat.add_user("Mia"), chat.add_role("leads")
    chat.add_user("Lee", roles=[leads])
    config = reviewed_in(chat, chat.add_channel("reviews", members=[mia], private=True))
    env = {"SCRUBJAY_MANAGERS": f"{mia},{leads},ann", "SCRUBJAY_EMBEDDING_MODEL": DEFAULT_MODEL}
    (scrubjay.home / "config.toml").write_text(config)
    out = await scrubjay.ok("doctor", **chat.env, **env)
    passed = ["Redis", "Model", "Tool calling", "Embedding", f"Manager {mia}: Mia"]
    passed += [f"Manager {leads}", "Approval in", "Review channel"]
    assert [subject for subject in passed if f"ok   {subject}" not in out] == []
    assert not chat.posts


async def test_one_failure_does_not_stop_the_rest(scrubjay, slack, discord, model):
    model.then(Fail(404))
    (scrubjay.folder / "empty").mkdir()
    wrong = {
        "SCRUBJAY_REDIS_URL": f"unix://{scrubjay.folder}/absent.sock",
        "SCRUBJAY_EMBEDDING_MODEL": str(scrubjay.folder / "empty"),
        "SLACK_BOT_TOKEN": "xoxb-wrong",
        "SLACK_APP_TOKEN": "xapp-wrong",
        "DISCORD_TOKEN": "wrong",
        "SCRUBJAY_MANAGERS": "U1,7",
    }
    failed = await failures(scrubjay, reviewed_in(slack, "C1"), **discord.env | wrong)
    mends = {
        "Redis": "SCRUBJAY_REDIS_URL",
        "Model stand-in": "the model's name",
        "Embedding model": "SCRUBJAY_EMBEDDING_MODEL",
        "Slack bot token": "SLACK_BOT_TOKEN",
        "Slack events": "SLACK_APP_TOKEN",
        "Discord token": "DISCORD_TOKEN",
    }
    assert failed.keys() == mends.keys()
    assert all(mend in failed[subject] for subject, mend in mends.items())


async def test_a_wrong_setting_is_named(scrubjay):
    assert "Did you mean managers?" in (await failures(scrubjay, "manager = 1"))["Settings"]


async def test_no_model_is_a_failure(scrubjay):
    failed = await failures(scrubjay, SCRUBJAY_MODEL="", SCRUBJAY_MODEL_BASE_URL="")
    assert "ANTHROPIC_API_KEY" in failed["Model"]


async def test_a_fallback_that_calls_no_tools_is_found(scrubjay, model):
    calling = model.script
    model.script = lambda request: "ready" if request.model == "small" else calling(request)
    assert list(await failures(scrubjay, 'fallback_model = "small"')) == ["Tool calling of small"]


async def test_every_bot_is_checked(scrubjay, slack, model):
    slack.add_user("Mia", admin=True)
    config = '[bots.scout]\nmodel = "other"\ndiscord_token = "wrong"'
    failed = await failures(scrubjay, config, **slack.env)
    assert list(failed) == ["Discord token of scout"]
    assert "bots.scout.discord_token" in failed["Discord token of scout"]
    assert {request.model for request in model.requests} == {"stand-in", "other"}


async def test_missing_scopes_and_a_missing_app_token_are_named(scrubjay, slack):
    slack.add_user("Mia", admin=True)
    slack.scopes -= {"files:read", "im:history"}
    failed = await failures(scrubjay, **slack.env | {"SLACK_APP_TOKEN": ""})
    assert "lacks files:read, im:history." in failed["Slack scopes"]
    assert "connections:write" in failed["Slack events"]


async def test_discords_intent_permissions_and_servers_are_checked(scrubjay, discord):
    discord.message_content_allowed = False
    discord.roles[discord.guild_id]["permissions"] = str(EVERYONE & ~SEND_IN_THREADS)
    guilds = {"SCRUBJAY_DISCORD__GUILDS": f"{discord.guild_id},42"}
    failed = await failures(scrubjay, **discord.env | guilds)
    assert "Developer Portal" in failed["Discord intent"]
    assert "lacks Send Messages In Threads. Invite it again" in failed["Discord servers"]
    assert "No bot is in it" in failed["Discord server 42"]


async def test_a_discord_bot_with_no_server_to_answer_is_told_what_to_do(scrubjay, discord):
    env = discord.env | {"SCRUBJAY_DISCORD__GUILDS": ""}
    assert discord.guild_id in (await failures(scrubjay, **env))["Discord servers"]
    discord.joined.clear()
    assert "oauth2/authorize" in (await failures(scrubjay, **env))["Discord servers"]


async def test_managers_who_are_not_members_leave_nobody_to_approve(scrubjay, chat):
    guest, left = chat.add_user("Gus", guest=True), chat.add_user("Lou")
    chat.remove_user(left)
    named = [guest, left, *{"slack": ["U404", "S404"], "discord": ["404"]}[chat.name]]
    failed = await failures(scrubjay, **chat.env, SCRUBJAY_MANAGERS=",".join(named))
    assert list(failed) == [*(f"Manager {id}" for id in named), f"Approval in {chat.team_scope}"]


async def test_a_team_is_served_by_the_managers_of_its_review_channel(scrubjay, slack, discord):
    env = slack.env | discord.env | {"SCRUBJAY_MANAGERS": slack.add_user("Mia")}
    assert list(await failures(scrubjay, **env)) == [f"Approval in {discord.team_scope}"]
    config = reviewed_in(slack, slack.add_channel("reviews"), discord.team_scope)
    assert not await failures(scrubjay, config, **env)


async def test_a_review_channel_must_exist_and_have_a_manager_in_it(scrubjay, chat):
    env = {"SCRUBJAY_MANAGERS": chat.add_user("Mia")}
    assert "correct review_channels" in await review_fault(scrubjay, chat, "404", **env)
    hidden = chat.add_channel("reviews", members=[chat.add_user("Bob")], private=True)
    assert "No manager is known to see" in await review_fault(scrubjay, chat, hidden, **env)


@only("slack")
async def test_a_slack_review_channel_needs_the_bot_and_no_guests(scrubjay, chat):
    members = [chat.add_user("Mia", admin=True), chat.add_user("Gus", guest=True)]
    channel = chat.add_channel("reviews", members=members)
    assert "Guests or outsiders can read #reviews" in await review_fault(scrubjay, chat, channel)
    chat.channels[channel]["is_member"] = False
    assert "/invite @scrubjay" in await review_fault(scrubjay, chat, channel)


@only("discord")
async def test_a_discord_review_channel_must_let_the_bot_post(scrubjay, chat):
    channel = chat.add_channel("reviews")
    silenced = {"id": chat.bot_id, "type": 1, "allow": "0", "deny": str(SEND)}
    chat.channels[channel]["permission_overwrites"].append(silenced)
    assert "lacks Send Messages" in await review_fault(scrubjay, chat, channel)


@only("slack")
async def test_a_review_channel_for_an_unknown_team_is_found(scrubjay, chat):
    chat.add_user("Mia", admin=True)
    config = reviewed_in(chat, chat.add_channel("reviews"), "team:slack:T9")
    failed = await failures(scrubjay, config, **chat.env)
    assert chat.team_scope in failed["Review channel of team:slack:T9"]
