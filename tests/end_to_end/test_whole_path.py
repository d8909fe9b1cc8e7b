"""The gateway and a worker as separate processes, on the embedded Redis."""

import os

import pytest

from tests.standins import Call, until

PREFERENCE, FACT = "I prefer oolong tea", "We deploy on Tuesdays"


async def start(scrubjay, chat):
    await scrubjay.start("gateway")
    await scrubjay.start("worker")
    await chat.connected()


async def answer(chat, user, text):
    before = len(chat.posts)
    await chat.dm(user, text)
    return await chat.posted("", channel=chat.dm_channel(user), after=before, timeout=150)


async def teach_and_approve(scrubjay, chat, ann, bob, mia):
    general = chat.add_channel("general")
    await chat.mention(ann, general, f"!teach {FACT}")
    card = await chat.posted(FACT, channel=general)
    assert list(card.buttons) == ["Approve", "Edit", "Reject"]

    await chat.click(bob, card, "Approve")
    assert (await chat.posted("Only a manager")).only_for == bob
    assert await scrubjay.notes(chat.team_scope) == []
    assert "Approve" in card.buttons

    await chat.click(mia, card, "Approve")
    await until(lambda: "Approved by Mia" in card.text)
    await chat.posted("Approved by Mia", channel=chat.dm_channel(ann))


async def test_a_preference_stays_private_and_an_approved_fact_reaches_everyone(
    scrubjay, chat, model
):
    ann, bob, mia = chat.add_user("Ann"), chat.add_user("Bob"), chat.add_user("Mia", admin=True)
    scrubjay.env |= chat.env | model.env
    await start(scrubjay, chat)
    model.then(
        Call("memory_write", text="Ann prefers oolong tea", scope="user", quote=PREFERENCE), "Noted"
    )
    await chat.dm(ann, PREFERENCE)
    await chat.posted("Noted")

    await scrubjay.stop()
    assert not (scrubjay.home / "redis" / "redis.sock").exists()
    await start(scrubjay, chat)

    await answer(chat, ann, "What should I drink?")
    assert "Ann prefers oolong tea" in model.requests[-1].system
    await answer(chat, bob, "What tea does Ann prefer?")
    assert "oolong" not in model.requests[-1].text

    await teach_and_approve(scrubjay, chat, ann, bob, mia)
    await answer(chat, bob, "When do we deploy?")
    assert FACT in model.requests[-1].system
    assert "oolong" not in model.requests[-1].text
    assert "traceback" not in scrubjay.logs().lower()


@pytest.mark.live
@pytest.mark.timeout(900)
async def test_the_same_path_with_a_real_model(scrubjay, chat):
    wanted = ("SCRUBJAY_MODEL", "ANTHROPIC_", "OPENAI_")
    real = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
    assert real, "Set a provider's key, or SCRUBJAY_MODEL and SCRUBJAY_MODEL_BASE_URL."
    ann, bob, mia = chat.add_user("Ann"), chat.add_user("Bob"), chat.add_user("Mia", admin=True)
    scrubjay.env |= chat.env | real
    await start(scrubjay, chat)
    await answer(chat, ann, f"!remember {PREFERENCE}")
    await scrubjay.stop()
    await start(scrubjay, chat)

    own = await answer(chat, ann, "Which tea do I prefer?")
    others = await answer(chat, bob, "Which tea does Ann prefer?")
    await teach_and_approve(scrubjay, chat, ann, bob, mia)
    await answer(chat, bob, "!new")
    shared = await answer(chat, bob, "On which day do we deploy?")
    await scrubjay.stop()  # lets the replies finish
    for who, post in (("Ann", own), ("Bob, of Ann", others), ("Bob, of deploys", shared)):
        print(f"\n{chat.name}, {who}: {post.text!r}")
        assert "could not answer" not in post.text
    assert "oolong" in own.text.lower()
    assert "oolong" not in others.text.lower()
    assert "tuesday" in shared.text.lower()
