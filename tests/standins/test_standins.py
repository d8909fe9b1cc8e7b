"""The stand-ins serve the real SDKs, and refuse what the real services refuse."""

import asyncio

import aiohttp
import discord as dpy
import pytest
import yarl
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelRequest, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters, infer_model
from pydantic_ai.tools import ToolDefinition
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from . import Call, Cut, Discord, Fail, Hold, Model, Slack, Slow, until

QUIET = {"unfurl_links": False, "unfurl_media": False}
HELLO = [ModelRequest.user_text_prompt("hello", instructions="Be brief.")]
TOOLS = ModelRequestParameters(function_tools=[ToolDefinition(name="look")])


def plain(text):
    return {"type": "plain_text", "text": text}


@pytest.fixture
async def slack():
    async with Slack() as slack:
        token, url = slack.env["SLACK_BOT_TOKEN"], slack.env["SCRUBJAY_SLACK__API_URL"]
        slack.client = AsyncWebClient(token, base_url=url, retry_handlers=[])
        yield slack


@pytest.fixture
async def discord(monkeypatch):
    async with Discord() as discord:
        gateway = yarl.URL(discord.env["SCRUBJAY_DISCORD__GATEWAY_URL"])
        monkeypatch.setattr(dpy.http.Route, "BASE", discord.env["SCRUBJAY_DISCORD__API_URL"])
        monkeypatch.setattr(dpy.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", gateway)
        intents = dpy.Intents.default() | dpy.Intents(message_content=True)
        async with dpy.Client(intents=intents, allowed_mentions=dpy.AllowedMentions.none()) as bot:
            await bot.login(discord.env["DISCORD_TOKEN"])
            discord.client = bot
            yield discord


@pytest.fixture(params=["openai-chat:x", "openai-responses:x", "anthropic:x"])
async def model(request, monkeypatch):
    async with Model() as model:
        for name, value in (model.openai_env | model.anthropic_env).items():
            monkeypatch.setenv(name, value)
        model.client = infer_model(request.param)
        model.client.client.max_retries = 0
        yield model
        await model.client.client.close()


async def ask(model, stream, messages=HELLO):
    if not stream:
        return await model_request(model.client, messages, model_request_parameters=TOOLS)
    async with model_request_stream(model.client, messages, model_request_parameters=TOOLS) as run:
        async for _ in run:
            pass
        return run.get()


async def test_bolt_gets_queued_events_commands_clicks_and_modals(slack):
    app, heard = AsyncApp(client=slack.client, process_before_response=True), []
    ana, room = slack.add_user("ana"), slack.add_channel("general")

    @app.event("message")
    @app.event("app_mention")
    async def hear(event):
        heard.append(event["text"])

    @app.command("/jay")
    async def command(ack, respond):
        await ack()
        button = {"type": "button", "text": plain("Edit"), "action_id": "edit", "value": "7"}
        await respond(blocks=[{"type": "section", "text": plain("a &lt; b"), "accessory": button}])

    @app.action("edit")
    async def edit(ack, body):
        await ack()
        entry = {"type": "plain_text_input", "action_id": "text", "initial_value": "old"}
        block = {"type": "input", "block_id": "note", "label": plain("Note"), "element": entry}
        view = {"type": "modal", "callback_id": "form", "title": plain("Edit"), "blocks": [block]}
        view["submit"] = plain("Save")
        await slack.client.views_open(trigger_id=body["trigger_id"], view=view)

    @app.view("form")
    async def form(ack, view):
        heard.append(view["state"]["values"]["note"]["text"]["value"])
        await ack()

    await slack.mention(ana, room, "a < b")
    handler = AsyncSocketModeHandler(app, slack.env["SLACK_APP_TOKEN"])
    await handler.connect_async()
    try:
        await until(lambda: not slack.unacked)
        await slack.disconnect()
        await slack.slash(ana, None, "notes")
        post = await slack.posted("a < b")
        await slack.click(ana, post, "Edit", typed="new")
    finally:
        await handler.close_async()
    assert heard == [f"<@{slack.bot_id}> a &lt; b"] * 2 + ["new"]
    assert (post.only_for, post.buttons, slack.modals[0].initial) == (ana, {"Edit": "7"}, "old")


async def test_slack_repeats_unacked_envelopes_in_order(slack):
    ana = slack.add_user("ana")
    said = [(await slack.dm(ana, text)).id for text in "ab"]
    async with aiohttp.ClientSession() as http, http.ws_connect(f"{slack.url}/socket") as socket:
        _, *frames = [await socket.receive_json() for _ in range(5)]
    assert [frame["payload"]["event"]["ts"] for frame in frames] == said * 2
    assert [frame["retry_attempt"] for frame in frames] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ({"markdown_text": "a", "text": "a"}, "markdown_text_conflict"),
        ({"markdown_text": "a" * 12_001}, "msg_too_long"),
        ({"text": "a", "blocks": [{"type": "divider"}] * 51}, "invalid_blocks"),
        ({"text": "a", "metadata": {"event_type": "a.b"}}, "invalid_metadata_format"),
    ],
)
async def test_slack_refuses_a_bad_message(slack, message, error):
    with pytest.raises(SlackApiError, match=error):
        await slack.client.chat_postMessage(channel=slack.add_channel("a"), **message, **QUIET)
    assert error in slack.violations.pop()


@pytest.mark.parametrize(
    "view",
    [
        {"type": "home", "blocks": [{"type": "divider"}] * 101},
        {"type": "home", "blocks": [{"type": "markdown", "text": "a"}]},
        {"type": "modal", "blocks": []},
    ],
)
async def test_slack_refuses_a_bad_home(slack, view):
    with pytest.raises(SlackApiError, match="invalid_"):
        await slack.client.views_publish(user_id=slack.add_user("ana"), view=view)
    assert slack.violations.pop()
    assert not slack.homes


async def test_a_slack_file_needs_the_token_and_the_scope(slack):
    said = await slack.dm(slack.add_user("ana"), "", files=[("a.txt", "text/plain", b"plans")])
    url = slack.messages[said.channel, said.id]["files"][0]["url_private"]
    bearer = {"Authorization": f"Bearer {slack.client.token}"}

    async def fetch(headers):
        async with aiohttp.request("GET", url, headers=headers) as response:
            return await response.text()

    assert await fetch(bearer) == "plans"
    assert "Sign in" in await fetch({})
    assert "token" in slack.violations.pop()
    slack.scopes.remove("files:read")
    assert "Sign in" in await fetch(bearer)


async def test_slack_refuses_a_repeated_or_absent_reaction(slack):
    said = await slack.dm(slack.add_user("ana"), "hello")
    eyes = {"channel": said.channel, "timestamp": said.id, "name": "eyes"}
    for call, error in (("reactions_add", "already_reacted"), ("reactions_remove", "no_reaction")):
        await getattr(slack.client, call)(**eyes)
        with pytest.raises(SlackApiError, match=error):
            await getattr(slack.client, call)(**eyes)
    assert slack.working == [(said.channel, True), (said.channel, False)]


async def test_a_crowd_ping_or_an_unfurl_is_a_violation(slack):
    await slack.client.chat_postMessage(channel=slack.add_channel("a"), text="<!here>")
    assert "unfurl" in slack.violations.pop()
    assert "crowd" in slack.violations.pop()


async def test_slack_keeps_a_post_whose_response_was_lost(slack):
    said = await slack.dm(slack.add_user("ana"), "hello")
    metadata = {"event_type": "delivery", "event_payload": {"id": "d1"}}
    slack.fault = lambda kind: "drop_after"
    with pytest.raises(aiohttp.ClientError):
        await slack.client.chat_postMessage(
            channel=said.channel, thread_ts=said.id, text="hi", metadata=metadata, **QUIET
        )
    found = await slack.client.conversations_replies(
        channel=said.channel, ts=said.id, oldest=said.id, include_all_metadata=True
    )
    assert [message.get("metadata") for message in found["messages"]] == [None, metadata]


async def test_discord_py_gets_replayed_events_commands_clicks_and_modals(discord):
    bot, heard = discord.client, []
    tree = dpy.app_commands.CommandTree(bot)

    @bot.event
    async def on_message(message):
        heard.append(message.content)

    class Form(dpy.ui.Modal, title="Edit"):
        note = dpy.ui.TextInput(label="Note", default="old")

        async def on_submit(self, interaction):
            await interaction.response.edit_message(content=self.note.value, view=None)

    class Card(dpy.ui.View):
        @dpy.ui.button(label="Edit")
        async def edit(self, interaction, button):
            await interaction.response.send_modal(Form())

    @tree.command(description="Ask")
    async def jay(interaction, text: str = ""):
        await interaction.response.defer(ephemeral=True)
        await interaction.followup.send(text, view=Card())

    await tree.sync()
    running = asyncio.create_task(bot.connect())
    await discord.connected()
    ana, room = discord.add_user("ana"), discord.add_channel("general")
    await discord.disconnect()
    await discord.say(ana, room, "missed", discord.add_thread(room))
    await discord.dm(ana, "private")
    await until(lambda: heard == ["missed", "private"])
    await discord.slash(ana, room, "notes")
    post = await discord.posted("notes")
    await discord.click(ana, post, "Edit", typed="new")
    assert (post.text, post.only_for, post.buttons) == ("new", ana, {})
    assert discord.modals[0].initial == "old"
    await bot.close()
    await running


async def test_discord_refuses_an_unapproved_intent(discord):
    discord.message_content_allowed = False
    with pytest.raises(dpy.PrivilegedIntentsRequired):
        await discord.client.connect()


async def test_discord_refuses_a_message_in_a_forum_itself(discord):
    with pytest.raises(dpy.HTTPException, match="50008"):
        await discord.client.get_partial_messageable(int(discord.add_forum("help"))).send("a")
    assert discord.violations.pop()


async def test_discord_describes_who_sees_a_private_channel(discord):
    ana, ben = discord.add_user("ana", admin=True), discord.add_user("ben")
    room = discord.add_channel("secret", [ana], private=True)
    guild = await discord.client.fetch_guild(int(discord.guild_id))
    channel = await guild.fetch_channel(int(room))
    members = [await guild.fetch_member(int(user)) for user in (ana, ben)]
    assert [channel.permissions_for(member).view_channel for member in members] == [True, False]
    assert [member.guild_permissions.manage_guild for member in members] == [True, False]


async def test_discord_honours_nonces_and_limits(discord):
    ana = discord.add_user("ana")
    said = [await discord.dm(ana, str(number)) for number in range(150)]
    channel = await discord.client.create_dm(dpy.Object(ana))
    faults, discord.retry_after = ["429"], 0.01
    discord.fault = lambda kind: faults.pop() if faults else None
    first = channel.get_partial_message(int(said[0].id))
    for _ in range(2):
        await channel.send("once", nonce="d1", reference=first)
    assert [post.delivery for post in discord.posts] == ["d1"]
    history = [message async for message in channel.history(after=first, limit=None)]
    assert [message.content for message in history] == [*(s.text for s in said[1:]), "once"]
    assert history[-1].nonce is None
    with pytest.raises(dpy.HTTPException, match="50035"):
        await channel.send("a" * 2001)
    assert "2000" in discord.violations.pop()
    await history[-1].edit(content="@everyone", allowed_mentions=dpy.AllowedMentions.all())
    assert "allowed_mentions" in discord.violations.pop()
    discord.closed_dms.add(ana)
    with pytest.raises(dpy.Forbidden, match="50007"):
        await channel.send("hello")


@pytest.mark.parametrize("stream", [False, True])
async def test_the_model_calls_tools_and_wants_their_results(model, stream):
    model.then([Slow("Let me look.", pause=0), Call("look", name="x")])
    response = await ask(model, stream)
    (call,) = response.tool_calls
    assert (response.text, call.args_as_dict()) == ("Let me look.", {"name": "x"})
    result = ModelRequest([ToolReturnPart("look", "found", call.tool_call_id)])
    assert (await ask(model, stream, [*HELLO, response, result])).text == "OK"
    first, second = model.requests
    assert (first.system, first.last, first.tools) == ("Be brief.", "hello", ["look"])
    assert (second.last, second.results) == ("", ["found"])
    with pytest.raises(ModelHTTPError, match="400"):
        await ask(model, stream, [*HELLO, response, *HELLO])
    assert "no result" in model.violations.pop()


@pytest.mark.parametrize("stream", [False, True])
async def test_the_model_fails_on_cue_and_notices_a_hang_up(model, stream):
    hold = Hold("late", first="early")
    model.then(Fail(429), Cut("half"), hold)
    with pytest.raises(ModelHTTPError, match="429"):
        await ask(model, stream)
    with pytest.raises(Exception, match=r"(?i)connection"):
        await ask(model, stream)
    asking = asyncio.create_task(ask(model, stream))
    await hold.reached.wait()
    asking.cancel()
    await until(lambda: model.requests[2].cancelled_at, timeout=2)
    assert not model.requests[1].cancelled_at
