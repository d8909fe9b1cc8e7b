"""Proposing and deciding."""

from tests.conftest import only


async def test_a_members_change_waits_for_a_manager_and_chat_hears_of_it(unopened, unstarted):
    team = unstarted
    console = await unopened.start(managers=[team.mia])
    old = await team.seed(team.chat.team_scope, "We ship on Tuesdays")
    ann, mia = await console.signed_in(team.ann), await console.signed_in(team.mia)
    path = f"/notes/{old.scope}/{old.id}"
    page = await ann.press(await ann.get(path), "Propose", text="We ship on Thursdays")
    assert "Sent to a manager" in page.text
    await team.chat.posted("Thursdays", team.chat.dm_channel(team.mia))
    queue = await mia.get("/review")
    assert "<del>Tuesdays</del>" in queue.html
    assert "<ins>Thursdays</ins>" in queue.html

    assert (await ann.get("/review")).status == 404
    token = page.form("Sign out")["fields"]
    assert (await ann.post(queue.form("Approve")["action"], token)).status == 404
    assert await team.team_notes() == ["We ship on Tuesdays"]

    assert "Nothing is waiting" in (await mia.press(queue, "Approve")).text
    assert await team.team_notes() == ["We ship on Thursdays"]
    await team.chat.posted("Approved by Mia", team.chat.dm_channel(team.ann))
    assert "approved by Mia" in (await ann.get(path)).text


@only("slack")
async def test_a_manager_edits_or_rejects(console, team):
    for text in ("Lunch is at noon", "Cats may deploy"):
        await team.dm(team.ann, f"!teach {text}")
    mia = await console.signed_in(team.mia)
    page = await mia.press(await mia.get("/review"), "Approve this text", text="Lunch is at one")
    await mia.press(page, "Reject it", text="They may not")
    assert await team.team_notes() == ["Lunch is at one"]
    await team.chat.posted("They may not", team.chat.dm_channel(team.ann))


@only("slack")
async def test_an_outdated_page_cannot_approve(console, team):
    old = await team.seed(team.chat.team_scope, "We ship on Tuesdays")
    await team.dm(team.ann, f"!change {old.id} We ship on Thursdays")
    mia, operator = await console.signed_in(team.mia), await console.signed_in()
    outdated = await mia.get("/review")
    page = await operator.get(f"/notes/{old.scope}/{old.id}")
    await operator.press(page, "Save", text="We ship on Mondays")
    await mia.press(outdated, "Approve")
    page = await mia.press(outdated, "Approve this text", text="We ship on Fridays")
    assert "Nothing was applied" in page.text
    assert "Fridays" in page.text
    assert await team.team_notes() == ["We ship on Mondays"]
    await mia.press(page, "Approve")
    assert await team.team_notes() == ["We ship on Thursdays"]


@only("slack")
async def test_only_the_operator_sees_a_channels_proposal_from_outside(console, team):
    channel = team.chat.add_channel("plans", [team.ann], private=True)
    await team.mention(team.ann, "!teach The launch is in May", channel)
    mia, operator = await console.signed_in(team.mia), await console.signed_in()
    own, queue = await mia.get("/review"), await operator.get("/review")
    assert "launch" not in own.text
    token = own.form("Sign out")["fields"]
    assert (await mia.post(queue.form("Approve")["action"], token)).status == 404
    assert "Waiting for review: 1" in (await operator.get("/queue")).text
    await operator.press(queue, "Approve")
    assert await team.notes(team.chat.channel_scope(channel)) == ["The launch is in May"]
