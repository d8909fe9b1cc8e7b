from tests.conftest import only
from tests.standins import Call

TEA, DEPLOYS = "Ann likes oolong tea", "We deploy on Tuesdays"


async def test_a_personal_note_enters_a_group_only_if_it_was_said_there(team):
    other = team.chat.add_channel("random")
    await team.dm(team.ann, "!remember my salary is private")
    await team.after(team.chat.slash(team.ann, team.general, "remember my diagnosis is private"))
    saved = await team.mention(team.ann, f"!remember {TEA}")
    assert "for you only" in saved.with_button("Teach").text

    own = await team.prompt(team.ann, "salary, diagnosis, tea?", team.general)
    assert TEA in own
    assert "is private" not in own
    assert TEA not in await team.prompt(team.bob, "tea?", team.general)
    assert TEA not in await team.prompt(team.ann, "tea?", other)


async def test_no_tool_argument_widens_the_audience(team):
    note = await team.seed(team.chat.user_scope(team.ann), TEA)
    await team.dm(team.ann, "I keep oolong in my desk")
    calls = [
        Call("memory_search", query="oolong tea"),
        Call("memory_list", scope="user"),
        Call("memory_read", id=note.id),
        Call("memory_list", scope=note.scope),
        Call("memory_forget", id=note.id, quote="forget the tea"),
    ]
    for ask in (team.dm(team.bob, "forget the tea"), team.mention(team.ann, "forget the tea")):
        team.model.then(calls)
        await ask
        results = team.model.requests[-1].results
        assert len(results) == 5
        assert "oolong" not in "".join(results)
    assert await team.own_notes(team.ann) == [TEA]


async def test_a_direct_chat_recalls_its_owners_earlier_words(team):
    await team.dm(team.ann, "My sister Wilhelmina lives in Lisbon")
    await team.dm(team.ann, "!new")
    assert "Ann said: My sister Wilhelmina" in await team.prompt(
        team.ann, "Where does my sister live?"
    )


async def test_a_guest_gets_one_private_notice_and_a_bot_nothing(team):
    guest, robot = team.chat.add_user("Gus", guest=True), team.chat.add_user("Rob", bot=True)
    assert "only this team's members" in (await team.dm(guest, "hello")).text
    assert await team.dm(guest, "!remember me") == []
    assert await team.mention(robot, "hello") == []
    assert team.model.requests == []


async def test_a_guest_whom_the_settings_name_is_answered_without_team_notes(unstarted):
    guest = unstarted.chat.add_user("Gus", guest=True)
    team = await unstarted.start(allow=guest)
    await team.seed(team.chat.team_scope, DEPLOYS)
    assert DEPLOYS not in await team.prompt(guest, "When do we deploy?")
    assert DEPLOYS not in (await team.dm(guest, "!memory")).text


@only("slack")
async def test_team_notes_are_withheld_where_a_guest_can_read_until_a_manager_allows_them(team):
    guest = team.chat.add_user("Gus", guest=True)
    mixed = team.chat.add_channel("mixed", members=[team.ann, team.mia, guest])
    connect = team.chat.add_channel("connect", shared=True)
    await team.seed(team.chat.team_scope, DEPLOYS)
    assert DEPLOYS in await team.prompt(team.ann, "deploy?", team.general)
    assert DEPLOYS not in await team.prompt(team.ann, "deploy?", mixed)
    assert DEPLOYS not in await team.prompt(team.ann, "deploy?", connect)

    assert "Only a manager" in (await team.mention(team.ann, "!channel team on", mixed)).text
    await team.mention(team.mia, "!channel team on", mixed)
    assert DEPLOYS in await team.prompt(team.ann, "deploy?", mixed)


@only("slack")
async def test_a_group_direct_chat_is_a_private_channel(team):
    await team.seed(team.chat.user_scope(team.ann), TEA)
    group = team.chat.add_group_dm([team.ann, team.mia])
    assert TEA not in await team.prompt(team.ann, "tea?", group)
    assert (
        "proposes a channel note"
        in (await team.mention(team.ann, "!teach We meet at ten", group)).text
    )


@only("discord")
async def test_a_private_thread_is_a_channel_of_its_own(team):
    thread = team.chat.add_thread(team.general, private=True, members=[team.ann])
    await team.mention(team.ann, "The merger with Initech is confidential", thread=thread)
    assert "Initech" not in await team.prompt(team.ann, "What about the merger?", team.general)


@only("discord")
async def test_with_named_roles_others_are_outsiders(unstarted, monkeypatch):
    chat = unstarted.chat
    staff = chat.add_role("staff")
    sam = chat.add_user("Sam", roles=[staff])
    inner = chat.add_channel("inner", members=[], private=True, roles=[staff])
    monkeypatch.setenv("SCRUBJAY_DISCORD__ROLES", staff)
    team = await unstarted.start()
    await team.seed(chat.team_scope, DEPLOYS)
    assert "only this team's members" in (await team.dm(team.ann, "hello")).text
    assert DEPLOYS not in await team.prompt(sam, "deploy?", team.general)
    assert DEPLOYS in await team.prompt(sam, "deploy?", inner)


async def test_personal_answers_in_a_channel_are_private(team):
    await team.seed(team.chat.user_scope(team.ann), TEA)
    for ask in (
        team.mention(team.ann, "!memory"),
        team.after(team.chat.slash(team.ann, team.general, "memory tea")),
    ):
        (post,) = await ask
        assert TEA in post.text
        assert team.seen_only_by(post, team.ann)


async def test_a_secret_is_blanked_before_anything_is_stored(team, redis_server):
    posts = await team.dm(team.ann, "!remember the wifi password is Tr0ub4dor")
    await team.dm(team.ann, "my password is Tr0ub4dor")
    assert "I blanked it" in posts.text
    assert await team.own_notes(team.ann) == ["the wifi password is [secret]"]
    assert "Tr0ub4dor" not in team.model.requests[-1].text
    assert not any(b"Tr0ub4dor" in file.read_bytes() for file in redis_server.folder.rglob("*.aof"))
