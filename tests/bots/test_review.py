import asyncio
import json

from tests.conftest import only
from tests.standins import until

DEPLOYS = "We deploy on Tuesdays"


async def propose(team, text=DEPLOYS, channel=None):
    return (await team.mention(team.ann, f"!teach {text}", channel)).with_button("Approve")


def replaces_everything(request):
    return json.dumps({"outdated": [1]}) if "Older notes" in request.text else "OK"


async def test_a_card_shows_the_exact_text_what_it_replaces_and_who_will_read_it(team):
    await team.seed(team.chat.team_scope, DEPLOYS)
    team.model.script = replaces_everything
    card = await propose(team, "We deploy on Fridays")
    assert card.text.startswith(
        f"Ann proposes a team note:\n│ We deploy on Fridays\nIt replaces:\n│ {DEPLOYS}\n"
        "Everyone in the team will be able to read it."
    )
    assert "https://" in json.dumps(card.raw)
    assert await team.team_notes() == [DEPLOYS]
    await team.click(team.mia, card, "Approve")
    assert await team.team_notes() == ["We deploy on Fridays"]
    assert card.buttons == {}


async def test_a_manager_can_edit_and_approve(team):
    card = await propose(team)
    posts = await team.click(team.mia, card, "Edit", typed="We deploy on Mondays")
    assert team.chat.modals[0].initial == DEPLOYS
    assert await team.team_notes() == ["We deploy on Mondays"]
    assert "Edited and approved by Mia" in card.text
    assert posts[0].channel == team.chat.dm_channel(team.ann)


async def test_a_rejection_changes_nothing_and_its_reason_reaches_the_proposer(team):
    card = await propose(team)
    await team.click(team.mia, card, "Reject")
    told = await team.click(team.mia, card, "Give a reason", typed="That was last year")
    assert "Rejected by Mia: That was last year" in told.text
    assert "already rejected by Mia" in (await team.click(team.mia, card, "Approve")).text
    assert await team.team_notes() == []


async def test_two_managers_at_once_give_one_decision(team):
    max = team.chat.add_user("Max", admin=True)
    card = await propose(team)
    id = card.buttons["Approve"].split()[-1]
    await asyncio.gather(
        team.chat.dm(team.mia, f"!approve {id}"), team.chat.dm(max, f"!reject {id}")
    )
    await until(
        lambda: any("already" in p.text or "just decided" in p.text for p in team.chat.posts)
    )
    await team.idle()
    assert ("Approved by Mia" in card.text) == (await team.team_notes() == [DEPLOYS])
    assert sum(post.channel == team.chat.dm_channel(team.ann) for post in team.chat.posts) == 1


async def test_rights_are_checked_at_the_click(team):
    card = await propose(team)
    await team.dm(team.mia, "hello")
    if team.chat.name == "slack":
        team.chat.users[team.mia]["is_admin"] = False
    else:
        team.chat.members[team.mia]["roles"] = []
    assert "Only a manager" in (await team.click(team.mia, card, "Approve")).text
    assert await team.team_notes() == []


async def test_named_managers_take_the_place_of_admins(unstarted):
    leads = unstarted.chat.add_role("leads")
    lee = unstarted.chat.add_user("Lee", roles=[leads])
    team = await unstarted.start(managers=leads)
    card = await propose(team)
    assert "Only a manager" in (await team.click(team.mia, card, "Approve")).text
    await team.click(lee, card, "Approve")
    assert await team.team_notes() == [DEPLOYS]


async def test_a_card_whose_target_has_changed_is_shown_again(team):
    await team.seed(team.chat.team_scope, DEPLOYS)
    team.model.script = replaces_everything
    fridays, mondays = (
        await propose(team, "We deploy on Fridays"),
        await propose(team, "We deploy on Mondays"),
    )
    await team.click(team.mia, fridays, "Approve")
    assert "Nothing was applied" in (await team.click(team.mia, mondays, "Approve")).text
    assert await team.team_notes() == ["We deploy on Fridays"]
    assert "It replaces:\n│ We deploy on Fridays" in mondays.text
    await team.click(team.mia, mondays, "Approve")
    assert await team.team_notes() == ["We deploy on Mondays"]


async def test_from_a_direct_chat_the_card_goes_to_managers_without_a_link(unstarted):
    team = await unstarted.start(managers=unstarted.mia)
    posts = await team.dm(team.ann, f"!teach {DEPLOYS}")
    card = posts.with_button("Approve")
    assert card.channel == team.chat.dm_channel(team.mia)
    assert "https://" not in json.dumps(card.raw)
    assert "Sent to a manager" in posts.text


async def test_a_private_channels_proposal_stays_there_unless_it_names_the_team(unstarted):
    team = await unstarted.start(managers=unstarted.mia)
    alone = team.chat.add_channel("alone", members=[team.ann], private=True)
    assert "no manager can see it" in (await team.mention(team.ann, "!teach Plan X", alone)).text
    assert "Nothing is waiting" in (await team.dm(team.mia, "!review")).text
    card = await propose(team, f"team: {DEPLOYS}", alone)
    assert card.channel == team.chat.dm_channel(team.mia)

    inner = team.chat.add_channel("inner", members=[team.ann, team.mia], private=True)
    await team.click(team.mia, await propose(team, "Plan Y", inner), "Approve")
    assert await team.notes(team.chat.channel_scope(inner)) == ["Plan Y"]
    assert "Plan Y" in await team.prompt(team.ann, "plan?", inner)
    assert "Plan Y" not in await team.prompt(team.ann, "plan?", team.general)


async def test_cards_go_to_the_review_channel_that_the_settings_name(unstarted):
    chat = unstarted.chat
    reviews = chat.add_channel("reviews")
    team = await unstarted.start(review_channels={chat.team_scope: chat.channel_scope(reviews)})
    assert (await propose(team)).channel == reviews


async def test_forgetting_and_undoing_a_team_note_need_a_manager(team):
    await team.seed(team.chat.team_scope, DEPLOYS)
    card = (await team.mention(team.bob, "!forget deploy Tuesdays")).with_button("Approve")
    assert await team.team_notes() == [DEPLOYS]
    await team.click(team.mia, card, "Approve")
    assert await team.team_notes() == []
    card = (await team.mention(team.bob, "!undo")).with_button("Approve")
    assert await team.team_notes() == []
    await team.click(team.mia, card, "Approve")
    assert await team.team_notes() == [DEPLOYS]


async def test_review_pages_and_approves_several(unstarted):
    team = await unstarted.start(model=False)
    assert (await team.dm(team.mia, "!review")).text == "Nothing is waiting for review."
    for number in range(7):
        await propose(team, f"Fact {number}")
    assert "Only a manager" in (await team.dm(team.bob, "!review")).text
    page = await team.dm(team.mia, "!review")
    assert "1 to 5 of 7" in page.text
    assert "Fact 6" in (await team.click(team.mia, page[-1], "More")).text
    await team.click(team.mia, page[-1], "Approve these 5")
    assert await team.team_notes() == [f"Fact {number}" for number in range(5)]


async def test_only_its_owner_can_teach_a_remembered_note(team):
    saved = (await team.mention(team.ann, f"!remember {DEPLOYS}")).with_button("Teach")
    assert "only your own" in (await team.click(team.bob, saved, "Teach")).text
    assert "no such change" in (await team.click(team.bob, saved, "Undo")).text
    assert DEPLOYS in (await team.click(team.ann, saved, "Teach")).with_button("Approve").text


@only("slack")
async def test_pending_proposals_are_capped(unstarted):
    team = await unstarted.start(model=False, embedding_model="none")
    for number in range(25):
        await propose(team, f"Fact {number}")
    assert "already waiting" in (await team.mention(team.bob, "!teach fact 3.")).text
    assert "You have 25 proposals waiting" in (await team.mention(team.ann, "!teach One more")).text


async def test_an_erased_persons_cards_are_taken_down(team):
    card = (await team.dm(team.ann, "!teach We deploy on Tuesdays")).with_button("Approve")
    await team.click(team.ann, (await team.dm(team.ann, "!forget me"))[0], "Erase for good")
    assert (card.text, card.buttons) == ("A proposal here was withdrawn.", {})


@only("slack")
async def test_an_approved_proposal_keeps_the_time_at_which_it_was_made(team):
    card = (await team.dm(team.ann, "!teach We deploy on Tuesdays")).with_button("Approve")
    (waiting,) = await team.memory.review.everything()
    await team.click(team.mia, card, "Approve")
    (approved,) = await team.memory.review.everything()
    assert waiting.change.at == approved.change.at < approved.decision.at
