import csv
import json

TEAM = ("--scope", "team:local")


async def test_add_list_search_forget_and_undo(scrubjay):
    added = await scrubjay.json("memory", "add", *TEAM, "We deploy on Tuesdays")
    await scrubjay.ok("memory", "add", *TEAM, "Lunch", "is", "at", "one")
    lines = await scrubjay.ok(
        "memory", "search", *TEAM, "--limit", 1, "-", input="when do we release?\n\n"
    )
    assert [[hit["id"] for hit in json.loads(line)] for line in lines.splitlines()] == [
        [added["id"]],
        [],
    ]
    await scrubjay.ok("memory", "forget", *TEAM, added["id"])
    assert await scrubjay.notes("team:local") == ["Lunch is at one"]
    assert "has no note" in (await scrubjay.run("memory", "forget", *TEAM, "lunch")).err
    await scrubjay.ok("memory", "undo", *TEAM)
    assert len(await scrubjay.notes("team:local")) == 2
    log = await scrubjay.json("memory", "log", *TEAM)
    assert {change["reason"] for change in log} == {"the operator counts as a manager"}


async def test_export_then_import_gives_the_same_notes_and_can_be_run_twice(scrubjay, tmp_path):
    await scrubjay.ok("memory", "add", *TEAM, "--pin", "--until", "2030-01-01", "Köln 東京")
    await scrubjay.ok("memory", "add", *TEAM, "-", input="# Topic\n\n" + "Long text.\n" * 60)
    before = await scrubjay.json("memory", "list", *TEAM)
    (tmp_path / "notes.jsonl").write_text(await scrubjay.ok("memory", "export", *TEAM))

    assert (await scrubjay.run("memory", "clear", *TEAM, input="n\n")).status == 1
    await scrubjay.ok("memory", "clear", *TEAM, input="y\n")
    assert await scrubjay.json("memory", "import", *TEAM, "notes.jsonl") == {
        "added": 2,
        "skipped": 0,
    }
    assert await scrubjay.json("memory", "import", *TEAM, "notes.jsonl") == {
        "added": 0,
        "skipped": 2,
    }
    after = await scrubjay.json("memory", "list", *TEAM)
    assert [note | {"id": ""} for note in after] == [note | {"id": ""} for note in before]

    await scrubjay.ok("memory", "copy", *TEAM, "--to", "team:slack:T1")
    assert await scrubjay.notes("team:slack:T1") == [note["text"] for note in before]


async def test_imported_history_is_found_by_its_own_ids(scrubjay):
    line = {
        "id": "D1:3",
        "speaker": "Ann",
        "text": "I painted a sunrise",
        "at": "2023-05-08T13:56:00Z",
    }
    await scrubjay.ok("history", "import", *TEAM, "-", input=json.dumps(line))
    assert [hit["id"] for hit in await scrubjay.json("memory", "search", *TEAM, "painting")] == [
        "D1:3"
    ]


async def test_an_edit_made_while_stopped_is_merged_and_the_operator_can_erase(scrubjay):
    await scrubjay.ok("chat", "--user", "ann", input="/remember I like tea")
    page = scrubjay.home / "memory" / "user" / "local" / "ann" / "MEMORY.md"
    page.write_text(page.read_text().replace("tea", "coffee"))
    assert "I like coffee" in await scrubjay.ok("chat", "--user", "ann", input="/memory")
    await scrubjay.ok("memory", "erase", "--scope", "user:local:ann", "--yes")
    assert await scrubjay.notes("user:local:ann") == []
    assert not any(
        b"coffee" in file.read_bytes() for file in scrubjay.home.rglob("*") if file.is_file()
    )


async def test_the_audit_says_who_proposed_and_approved_what(scrubjay):
    await scrubjay.ok("chat", "--user", "ann", input="/teach =1+1 is a formula")
    await scrubjay.ok("chat", "--user", "mia", input="/approve")
    (row,) = csv.DictReader((await scrubjay.ok("memory", "audit")).splitlines())
    assert (row["proposed_by"], row["decided_by"], row["state"]) == (
        "local:ann",
        "local:mia",
        "approved",
    )
    assert row["adds"] == "'=1+1 is a formula"
    (verdict,) = await scrubjay.json("memory", "audit", "--verdicts")
    assert (verdict["change"], verdict["outcome"]) == (row["id"], "review")
