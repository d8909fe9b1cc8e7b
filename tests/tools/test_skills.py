"""Skills in the prompt, through the tool and by name."""

import pytest

from scrubjay import skills
from scrubjay.settings import Settings
from scrubjay_memory.errors import Refused
from tests.conftest import only
from tests.standins import Call


@pytest.fixture(autouse=True)
def no_wait(monkeypatch):
    monkeypatch.setattr(skills, "RESCAN", 0)


def install(home, name, body="Be brief.", more="", **saving):
    folder = home / "skills" / name
    folder.mkdir(parents=True, exist_ok=True)
    text = f"---\nname: {name}\ndescription: For {name} work\n{more}---\n{body}\n"
    (folder / "SKILL.md").write_text(text, **saving)
    return folder


@only("slack")
async def test_the_prompt_has_only_names_and_descriptions_and_the_tool_reads_the_rest(team, home):
    await team.dm(team.ann, "hi")
    assert "skill" not in str(team.model.requests[-1].raw).lower()
    (install(home, "triage", "Ask for logs.") / "long.md").write_text("x" * 15_000 + "The end")
    install(home, "audit")
    team.model.then(
        [
            Call("read_skill", skill="triage"),
            Call("read_skill", skill="triage", file="long.md", part=2),
        ]
    )
    prompt = await team.prompt(team.ann, "a bug")
    assert "- audit: For audit work\n- triage: For triage work" in prompt
    assert "Ask for logs." not in prompt
    assert team.model.requests[-1].results == ["Ask for logs.", "[Part 2 of 2]\nThe end"]


@only("slack")
async def test_a_hidden_skill_opens_only_in_a_turn_where_a_person_calls_it(team, home):
    folder = install(home, "deploy", "Follow steps.md.", "disable-model-invocation: true\n")
    (folder / "steps.md").write_text("Tag it.")
    read = Call("read_skill", skill="deploy", file="steps.md")
    team.model.then(read)
    assert "For deploy work" not in await team.prompt(team.ann, "deploy staging")
    assert team.model.requests[-1].results == ["There is no such skill."]
    team.model.then(read)
    assert "Follow steps.md." in await team.prompt(team.ann, "!deploy staging")
    assert team.model.requests[-1].results == ["Tag it."]


def test_nothing_outside_its_folder_is_read(home):
    folder, outside = install(home, "audit"), home / "private.txt"
    for path in (outside, folder / ".env"):
        path.write_text("private")
    (folder / "link").symlink_to(outside)
    (folder / "loop").symlink_to("loop")
    skill = skills.installed(Settings(home=home))["audit"]
    for file in ("../../private.txt", str(outside), "link", "loop", ".env", ".", "a\0", "none"):
        with pytest.raises(Refused, match="no such file"):
            skill.read(file)


@pytest.mark.parametrize(
    "text",
    [
        b"Just words",
        b"---\n---\n",
        b"---\nname: bad\n---\n",
        b"---\nname: other\ndescription: x\n---\n",
        b"---\nname: bad\ndescription: a: b\n---\n",
        b"---\nname: bad\ndescription: x\ndisable-model-invocation: maybe\n---\n",
        b"---\nname: bad\ndescription: caf\xe9\n---\n",
    ],
)
def test_a_broken_skill_is_named_once_and_skipped_until_it_is_mended(home, caplog, text):
    settings, file = Settings(home=home), install(home, "bad") / "SKILL.md"
    install(home, "good")
    file.write_bytes(text)
    assert list(skills.installed(settings)) == list(skills.installed(settings)) == ["good"]
    assert caplog.text.count(str(file)) == 1
    install(home, "bad", "Mended, and without a restart.")
    assert skills.called(settings, "bad") == "Mended, and without a restart."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(home, encoding):
    install(home, "menu", "Café\n---\nTea", encoding=encoding, newline="\r\n")
    assert skills.called(Settings(home=home), "menu") == "Café\n---\nTea"
