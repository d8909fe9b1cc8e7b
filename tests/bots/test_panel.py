from tests.conftest import only
from tests.servers import free_port
from tests.standins import until


async def home_after(team, action, user):
    await team.after(action)
    return team.chat.homes[user]


@only("slack")
async def test_the_home_tab_adds_edits_searches_forgets_and_undoes(unstarted):
    team = await unstarted.start(model=False)
    chat, ann = team.chat, team.ann
    home = await home_after(team, chat.open_home(ann), ann)
    assert "Review" not in home.buttons
    await team.after(chat.click_home(ann, "Add", typed="I like tea"))
    assert "1 of 200 lines" in home.text
    assert "Told by Ann in private on Slack" in home.text

    await team.after(chat.click_home(ann, "Edit", beside="I like tea", typed="I like green tea"))
    assert chat.modals[-1].initial == "I like tea"
    await team.after(chat.click_home(ann, "Search", typed="tea"))
    assert "• I like green tea" in home.text
    await team.after(chat.click_home(ann, "Forget", beside="Told by"))
    assert await team.own_notes(ann) == []

    await team.after(chat.click_home(ann, "Recent changes"))
    await team.after(chat.click_home(ann, "Undo", beside="Removed"))
    assert await team.own_notes(ann) == ["I like green tea"]
    await team.after(chat.click_home(ann, "Your notes"))
    await team.after(chat.click_home(ann, "Turn memory off"))
    assert "Memory is off" in home.text
    assert chat.posts == []


@only("slack")
async def test_a_manager_reviews_in_the_home_tab(team):
    await team.mention(team.ann, "!teach We deploy on Tuesdays")
    await team.after(team.chat.open_home(team.mia))
    await team.after(team.chat.click_home(team.mia, "Review"))
    await team.after(team.chat.click_home(team.mia, "Approve", beside="Tuesdays"))
    await team.after(team.chat.open_home(team.bob))
    await team.after(team.chat.click_home(team.bob, "Team notes"))
    assert "We deploy on Tuesdays" in team.chat.homes[team.bob].text


async def test_the_panel_pages_within_the_limits_at_a_thousand_notes(unstarted):
    team = await unstarted.start(embedding_model="none")
    await team.seed(
        team.chat.user_scope(team.ann), *(f"Fact {n} {'*<&_' * 120}" for n in range(1000))
    )
    (first,) = await team.after(team.chat.slash(team.ann, team.general, "panel"))
    assert first.only_for == team.ann
    assert "Fact 999 " in first.text
    turned = await team.click(team.ann, first, "Next")
    assert ("16 to 30 of 1000" in turned.text) if turned else ("6 to 10 of 1000" in first.text)
    (last,) = await team.dm(team.ann, "!panel mine page 9999")
    assert "Fact 0 " in last.text
    if team.chat.name == "slack":
        await team.after(team.chat.open_home(team.ann))
        assert "to 1000 of 1000" in team.chat.homes[team.ann].text


@only("slack")
async def test_over_http_only_signed_requests_count(unstarted):
    chat, port = unstarted.chat, free_port()
    team = await unstarted.start(
        env=chat.http_env | {"SCRUBJAY_BOTS__SCRUBJAY__SLACK_PORT": str(port)}
    )
    chat.deliver_to(url := f"http://127.0.0.1:{port}/slack/events")
    check = {"type": "url_verification", "challenge": "x"}
    assert await chat.post_signed(url, check) == 200
    assert await chat.post_signed(url, check, secret="wrong") == 401
    assert await chat.post_signed(url, check, age=600) == 401

    card = (await team.mention(team.ann, "!teach We deploy on Tuesdays")).with_button("Approve")
    await team.click(team.mia, card, "Approve")
    await until(team.team_notes)
