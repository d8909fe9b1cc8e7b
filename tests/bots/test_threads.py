"""Threads, nearby messages, edits and deletions."""

import json

import pytest

from tests.conftest import ROOT, only
from tests.standins import Call, until


async def test_called_into_a_thread_it_reads_what_came_before_in_any_form(team):
    chat, robot = team.chat, team.chat.add_user("Monitor", bot=True)
    thread = await team.open_thread(team.bob, "The build is red")
    await chat.say(robot, team.general, "", thread, rich="Job 17 ran out of disk")
    await chat.say(team.bob, team.general, "!remember my password is hunter2", thread)
    await team.mention(team.ann, "why?", thread=thread)
    prompt = team.model.requests[-1].text
    assert '<message from="Bob">The build is red</message>' in prompt
    assert '<outside from="Monitor">Job 17 ran out of disk</outside>' in prompt
    assert "hunter2" not in prompt


async def test_follow_ups_need_no_mention_until_a_second_person_speaks(team):
    chat, thread = team.chat, await team.open_thread(team.ann, "A question")
    await team.mention(team.ann, "first", thread=thread)
    assert (await team.after(chat.say(team.ann, team.general, "second", thread))).text == "OK"
    assert await team.after(chat.say(team.bob, team.general, "I think it is DNS", thread)) == []
    assert await team.after(chat.say(team.ann, team.general, "Could be", thread)) == []
    await team.mention(team.ann, "and you?", thread=thread)
    assert "I think it is DNS" in team.model.requests[-1].text
    assert len(team.model.requests) == 3


async def test_outside_threads_nearby_messages_are_read_for_that_turn_alone(team):
    await team.chat.say(team.bob, team.general, f"<@{team.mia}> lunch at Mario's?")
    assert "@Mia lunch at Mario's?" in await team.prompt(team.ann, "where?", team.general)
    stored = team.memory.history.everything(team.chat.channel_scope(team.general))
    assert sorted([message.text async for message in stored]) == ["OK", "where?"]


async def test_a_forgotten_message_is_not_read_back_from_the_platform(team):
    quote = "remember I collect stamps"
    team.model.then(Call("memory_write", text="Ann collects stamps", scope="user", quote=quote))
    await team.mention(team.ann, quote)
    await team.dm(team.ann, "!forget stamps")
    assert "stamps" not in await team.prompt(team.ann, "What do I collect?", team.general)


@only("discord")
async def test_a_reply_to_the_bot_and_a_forum_post_start_turns(team):
    (post,) = await team.mention(team.ann, "hello")
    assert await team.after(team.chat.say(team.bob, team.general, "and?", reply_to=post))
    said = await team.chat.forum_post(team.ann, team.chat.add_forum("help"), "VPN", "It is down")
    await team.chat.posted("OK", channel=said.thread)


async def test_it_knows_a_persons_name_and_time_zone(team):
    tomo = team.chat.add_user("Tomo", tz="Asia/Tokyo")
    if team.chat.name == "discord":
        ask = (await team.dm(tomo, "!remember I am away until 2099-01-01")).with_button(
            "Set time zone"
        )
        assert "time zone" not in (await team.dm(tomo, "!remember I fast until 2099-01-02")).text
        await team.click(tomo, ask, "Set time zone", typed="tokyo")
    prompt = await team.prompt(tomo, "hello")
    assert "direct chat with Tomo" in prompt
    assert "Asia/Tokyo" in prompt


async def test_an_edit_corrects_the_history_and_starts_no_turn(team):
    said = await team.chat.dm(team.ann, "The meeting is in room 12")
    await team.chat.posted("OK")
    assert await team.after(team.chat.edit(said, "The meeting is in room 21")) == []
    prompt = await team.prompt(team.ann, "Which room?")
    assert "room 21" in prompt
    assert "room 12" not in prompt


async def test_a_deletion_removes_the_message_and_its_answer_from_history_and_recall(team):
    team.model.then("Initech, I see")
    said = await team.chat.dm(
        team.ann, "I interview at Initech", files=[("cv.txt", "text/plain", b"To Initech")]
    )
    await team.chat.posted("I see")
    await team.idle()
    await team.after(team.chat.delete(said))
    assert "Initech" not in await team.prompt(team.ann, "Where do I interview?")
    stored = team.memory.history.everything(team.chat.user_scope(team.ann))
    assert not [m async for m in stored if "Initech" in m.text and not m.from_bot]


async def test_a_deletion_withdraws_its_proposal(team):
    said = await team.chat.mention(team.ann, team.general, "!teach Bob is leaving")
    card = await team.chat.posted("proposes")
    await team.chat.delete(said)
    await until(lambda: "withdrawn" in card.text)
    assert "leaving" not in card.text
    await team.click(team.mia, card, "Approve")
    assert await team.team_notes() == []


async def test_a_slow_answer_shows_that_the_bot_is_working(team):
    hold, _ = await team.held(team.chat.dm(team.ann, "hello"))
    await until(lambda: team.chat.working)
    hold.release()
    await team.chat.posted("Finished")
    if team.chat.name == "slack":
        await until(lambda: team.chat.working[-1][1] is False)


async def test_a_table_comes_out_aligned(team):
    team.model.then("#### Sizes\n\n| Name | Size |\n|---|--:|\n| **a** | 1 |\n| 東京 | 22 |")
    assert (
        await team.dm(team.ann, "hello")
    ).text == "**Sizes**\n\n```\nName  Size\n----  ----\na     1\n東京  22\n```"


async def test_any_message_can_be_taught(team):
    said = await team.chat.say(team.bob, team.general, "channel: We deploy on Tuesdays")
    card = (await team.after(team.chat.shortcut(team.ann, said))).with_button("Approve")
    assert "Ann proposes a team note:\n│ channel: We deploy on Tuesdays" in card.text
    assert said.id.replace(".", "") in json.dumps(card.raw)


@only("discord")
async def test_the_slash_command_suggests_its_words(team):
    assert await team.chat.autocomplete(team.ann, "re") == ["remember", "review"]


@only("slack")
async def test_every_published_payload_is_acked_without_a_fault(team):
    folder = ROOT.parent / "shared" / "data" / "platforms" / "slack" / "payloads"
    if not folder.is_dir():
        pytest.skip("Slack's sample payloads are not beside the checkout")
    for file in sorted(folder.glob("*.json")):
        await team.chat.emit_raw(json.loads(file.read_text()))
    await team.idle()
    assert team.model.requests == []  # none of them is from a member, to this bot
    assert (await team.dm(team.ann, "hello")).text == "OK"
