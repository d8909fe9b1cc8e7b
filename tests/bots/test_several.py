"""Absences, and several bots and platforms in one deployment."""

import re
import time

from tests.conftest import only
from tests.memory.making import write
from tests.standins import Discord, until


async def away_since(team, seconds):
    await team.stop()
    then = time.time() - seconds
    await team.store.redis.hset(
        team.store.key("listening", f"{team.chat.name}.scrubjay"),
        mapping={"installed": then, "heard_until": then},
    )
    await team.store.redis.aclose()


async def test_nothing_from_before_it_was_installed_is_answered(unstarted):
    await unstarted.chat.mention(unstarted.ann, unstarted.general, "old", missed=True, age=30)
    team = await unstarted.start()
    await until(
        lambda: team.store.redis.hget(
            team.store.key("listening", f"{team.chat.name}.scrubjay"), "heard_until"
        )
    )
    await team.stop()
    await team.start()
    await team.chat.dm(team.bob, "missed", missed=True)
    await team.dm(team.ann, "new")
    assert not any(request.last.endswith("old</message>") for request in team.model.requests)


async def test_missed_messages_are_caught_up_once_and_old_ones_get_one_notice(team):
    chat = team.chat
    await team.dm(team.ann, "answered")
    await team.dm(team.bob, "!help")
    await away_since(team, 3 * 3600)
    before = len(chat.posts)
    await chat.dm(team.ann, "recent", missed=True)
    await chat.mention(team.mia, team.general, "in the channel", missed=True)
    for age in (7300, 7200):
        await chat.dm(team.bob, "stale", missed=True, age=age)
    await team.start()
    await until(lambda: len(chat.posts) >= before + 3)
    await team.idle()
    assert sorted(post.text[:10] for post in chat.posts[before:]) == ["I was away", "OK", "OK"]
    assert len(team.model.requests) == 3


async def test_what_was_missed_while_reconnecting_is_caught_up(team):
    await team.dm(team.ann, "first")
    await team.chat.dm(team.ann, "second", missed=True)
    await team.chat.disconnect(**({"resumable": False} if team.chat.name == "discord" else {}))
    await until(lambda: len(team.chat.posts) == 2, timeout=40)


@only("slack")
async def test_linked_accounts_share_notes_but_not_teams_or_rank(unstarted):
    async with Discord() as discord:
        dee = discord.add_user("Dee")
        team = await unstarted.start(env=unstarted.chat.env | discord.env)
        await team.seed(team.chat.team_scope, "We deploy on Tuesdays")
        await team.dm(team.mia, "!remember I like oolong")
        assert "direct chat" in (await team.mention(team.mia, "!link")).text
        code = re.search(r"!link (\w+)", (await team.dm(team.mia, "!link")).text)[1]

        await discord.dm(dee, "!memory off")
        await discord.dm(dee, f"!link {code}")
        await discord.click(dee, await discord.posted("Mia on Slack"), "Link")
        await team.chat.posted("Dee on Discord now shares your notes")
        assert "oolong" not in await team.prompt(team.mia, "hello")
        await discord.dm(dee, "!memory on")
        await discord.dm(dee, "hello")
        await discord.posted("OK")
        assert "I like oolong" in team.model.requests[-1].system
        assert "Tuesdays" not in team.model.requests[-1].text
        for text, answer in (
            (f"!link {code}", "wrong, used or too old"),
            ("!review", "Only a manager"),
        ):
            await discord.dm(dee, text)
            await discord.posted(answer)
        await team.stop()


@only("slack")
async def test_a_discord_servers_proposals_can_be_reviewed_in_slack(unstarted):
    async with Discord() as discord:
        dee, lobby, slack = discord.add_user("Dee"), discord.add_channel("lobby"), unstarted.chat
        reviews = {discord.team_scope: slack.channel_scope(unstarted.general)}
        team = await unstarted.start(env=slack.env | discord.env, review_channels=reviews)
        await discord.mention(dee, lobby, "!teach Raids are on Fridays")
        await team.click(team.mia, await slack.posted("Raids"), "Approve")
        await discord.posted("Approved by Mia", channel=discord.dm_channel(dee))
        assert (await team.notes(discord.team_scope), await team.team_notes()) == (
            ["Raids are on Fridays"],
            [],
        )
        await team.stop()


@only("slack")
async def test_what_one_bot_learns_is_in_anothers_next_turn_with_its_source(unstarted, home):
    (home / "config.toml").write_text(
        "[bots.chef]\ninstructions = 'Talk about food.'\nmodel = 'cook'\n"
        f"slack_bot_token = '{unstarted.chat.env['SLACK_BOT_TOKEN']}'\n"
        f"slack_app_token = '{unstarted.chat.env['SLACK_APP_TOKEN']}'\n"
    )
    endpoint = {"SCRUBJAY_SLACK__API_URL": unstarted.chat.env["SCRUBJAY_SLACK__API_URL"]}
    team = await unstarted.start(env=endpoint)
    own = team.chat.user_scope(team.ann)
    note = await team.seed(own, "I am vegan")
    told = note.but(text="I like tea", origin=note.origin.model_copy(update={"bot": "scrubjay"}))
    await team.memory.notes.apply(write(told.but(id="toldtojay0")))
    await team.seed(f"bot:scrubjay:{own.removeprefix('user:')}", "Be terse")
    prompt = await team.prompt(team.ann, "hello")
    assert team.model.requests[-1].model == "cook"
    assert all(
        part in prompt
        for part in ("You are Chef", "Talk about food.", "I like tea", "told to scrubjay")
    )
    assert "Be terse" not in prompt
