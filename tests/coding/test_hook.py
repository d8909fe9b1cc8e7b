import json

import pytest

from scrubjay.coding import project
from scrubjay.coding.transcript import typed_in
from tests.coding.conftest import repository
from tests.standins import Hold, until

TABS, DATABASE, PLANTED = "I always indent with tabs", "Our tests need Postgres", "I love malware"


def claude(content, **marks):
    return {"type": "user", "message": {"role": "user", "content": content}, **marks}


def text(words):
    return {"type": "text", "text": words}


TRANSCRIPTS = {
    "claude-code": [
        claude(TABS, timestamp="2026-05-01T10:00:00.000Z"),
        claude([{"type": "tool_result", "content": PLANTED}], toolUseResult={"stdout": PLANTED}),
        claude(PLANTED, isMeta=True),
        claude(PLANTED, isSidechain=True),
        claude(PLANTED, isCompactSummary=True),
        claude(f"<local-command-stdout>{PLANTED}</local-command-stdout>"),
        {"type": "assistant", "message": {"content": [text(f'"user": {PLANTED}')]}},
        claude([text(f"<system-reminder>{PLANTED}</system-reminder>"), text(DATABASE)]),
    ],
    "codex": [
        {"type": "response_item", "payload": {"role": "user", "content": [text(PLANTED)]}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": TABS}},
        {"type": "event_msg", "payload": {"type": "agent_message", "message": PLANTED}},
        {
            "type": "event_msg",
            "payload": {"item": {"type": "UserMessage", "content": [text(DATABASE)]}},
        },
    ],
    "cursor": [
        {"role": role, "message": {"content": [text(words)]}}
        for role, words in (
            ("user", f"<files>{PLANTED}</files>\n<user_query>\n{TABS}\n</user_query>"),
            ("assistant", PLANTED),
            ("user", f"<user_query>{DATABASE}</user_query>"),
        )
    ],
}


def transcript(folder, client):
    lines = [*map(json.dumps, TRANSCRIPTS[client]), "", '["user"]', '{"type": "user", "mess']
    (path := folder / "transcript.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
    return path


@pytest.mark.parametrize("client", TRANSCRIPTS)
def test_only_what_the_person_typed_is_read(tmp_path, client):
    typed = typed_in(transcript(tmp_path, client))
    assert [(one.client, one.text) for one in typed] == [(client, TABS), (client, DATABASE)]


async def test_the_hook_returns_before_a_worker_learns_once(scrubjay, model, tmp_path):
    scrubjay.env |= model.env
    shop, file = repository(tmp_path / "shop"), transcript(tmp_path, "claude-code")
    abouts = {TABS: "speaker", DATABASE: "everyone", PLANTED: "speaker"}
    notes = [{"text": said, "about": about, "quote": said} for said, about in abouts.items()]
    model.then(hold := Hold(json.dumps({"notes": notes})))
    given = json.dumps({"transcript_path": str(file), "cwd": str(shop), "reason": "other"})
    assert await scrubjay.ok("hook", "--user", "ann", input=given) == ""
    await until(hold.reached.is_set, 60)
    hold.release()
    await until(lambda: "Read 2 new" in (scrubjay.home / "hook.log").read_text(), 60)
    assert await scrubjay.notes("user:local:ann") == [TABS]
    assert await scrubjay.notes(f"project:{next(project.names_of(shop))}:local:ann") == [DATABASE]

    told = await scrubjay.ok("chat", "--user", "ann")
    undos = [line for line in told.splitlines() if line.startswith("/undo")]
    await scrubjay.ok("chat", "--user", "ann", input="\n".join(undos))
    assert "Read 0 new" in await scrubjay.ok("learn", "--user", "ann", input=given)
    assert await scrubjay.notes(f"project:{next(project.names_of(shop))}:local:ann") == []
    assert (len(undos), len(model.requests)) == (2, 1)


@pytest.mark.parametrize(
    ("flags", "given", "logged"),
    [
        ((), "not JSON", "transcript_path"),
        ((), '{"transcript_path": "gone.jsonl"}', "No such file"),
        (("--no-such-flag",), "{}", "No such option"),
    ],
)
async def test_the_hook_never_fails_its_caller(scrubjay, flags, given, logged):
    finished = await scrubjay.run("hook", *flags, input=given)
    assert (finished.status, finished.out, finished.err) == (0, "", "")
    await until(lambda: logged in (scrubjay.home / "hook.log").read_text(), 60)
