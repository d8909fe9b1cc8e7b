import pytest

from scrubjay_memory.errors import Refused
from scrubjay_memory.files.importing import read_messages, read_notes
from scrubjay_memory.files.outline import items_in
from tests.memory.making import OWN, now


def read(text):
    today = now()
    notes = read_notes(text, OWN, today)
    return [
        n.text if n.origin.at.date() == today.date() else (n.text, str(n.origin.at.date()))
        for n in notes
    ]


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        (
            "# Me\n\n- Likes tea\n* Lives in\n  Oslo\n1. [x] Skis",
            ["Likes tea", "Lives in Oslo", "Skis"],
        ),
        ("---\ntags: [me]\n---\nTitle\n=====\nLikes tea\r\nSkis\r\n", ["Likes tea", "Skis"]),
        ("Here is what I know:\n\n**Work**\n• Is a vet\n• Skis", ["Is a vet", "Skis"]),
        ("- Shopping:\n  - milk", ["Shopping: milk"]),
        ("- Pets\n  - Rex is a dog", ["Pets", "Pets: Rex is a dog"]),
        (
            "```\n[2024-03-05] - Likes tea\n[unknown] - Skis\n```",
            [("Likes tea", "2024-03-05"), "Skis"],
        ),
        (
            "- Likes tea (March 5, 2024)\n- 25/03/2024: Skis",
            [("Likes tea", "2024-03-05"), ("Skis", "2024-03-25")],
        ),
        ("## 2024-03-05\n- Likes tea", [("Likes tea", "2024-03-05")]),
        ("- The launch is on 2024-03-05", ["The launch is on 2024-03-05"]),
        (
            '{"text": "Likes tea", "at": "2024-03-05"}\n\n{"memory": "Skis", "id": 7}',
            [("Likes tea", "2024-03-05"), "Skis"],
        ),
        ('```jsonl\n// exported\n{"text": "Likes tea"}\n```', ["Likes tea"]),
        ("\x1b[32m- Likes tea\x1b[0m", ["Likes tea"]),
        ('[{"text": "Likes tea"}]', ["Likes tea"]),
    ],
)
def test_lists_as_people_bring_them(text, notes):
    assert read(text) == notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- Fine\n- 03/04/2024: Skis", "line 2: 03/04/2024 could be either"),
        ('{"text": "Fine"}\n{"text": "Cut', "line 2: Invalid JSON"),
        ('{"note": "x"}', "line 1: text: Field required"),
        ('{"text": "x", "at": "soon"}', "line 1: at: 'soon' is not a date"),
        ("- " + "x" * 60_000, "line 1: A note holds 50,000"),
    ],
)
def test_what_is_unclear_is_refused_by_line(text, cause):
    with pytest.raises(Refused, match=cause):
        read(text)


def test_two_different_messages_cannot_share_an_id():
    line = '{"id": 1, "speaker": "Ann", "text": "%s", "at": "2024-03-05 10:00"}\n'
    assert len(read_messages(line % "a" * 2)) == 1
    with pytest.raises(Refused, match="line 2: an earlier message has the id 1"):
        read_messages(line % "a" + line % "b")


def test_each_row_of_a_table_is_a_note_with_its_columns_names():
    text = "| Who | Owns |\n|---|:--|\n| Ann | billing |\n| Bob | |\n\n- We ship on Tuesdays"
    assert [(item.line, item.text) for item in items_in(text)] == [
        (3, "Who: Ann; Owns: billing"),
        (4, "Who: Bob"),
        (6, "We ship on Tuesdays"),
    ]
