"""The console in the real Chromium. Screenshots are left in each test's temporary folder."""

import pytest

from tests.conftest import only
from tests.console.chromium import CHROMIUM, open_tab

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH"), only("slack")]
SCREENS = {"desk": (900, 640, "light"), "phone": (340, 900, "dark")}


@pytest.fixture
async def tab(tmp_path):
    async with open_tab(tmp_path / "profile") as tab:
        yield tab
    assert tab.complaints == []  # such as something that the content policy blocks


async def test_the_keyboard_alone_signs_in_adds_edits_and_undoes(console, team, tab):
    await tab.go(await console.link(team.ann))
    await tab.press("Sign in")
    await tab.press("Your notes")
    await tab.type("A new note", "I drink <b>tea</b>")
    await tab.press("Add")
    await tab.press("I drink <b>tea</b>")
    await tab.type("Edit the note", "At four, ")
    await tab.press("Save")
    assert await team.own_notes(team.ann) == ["At four, I drink <b>tea</b>"]
    await tab.press("Undo")
    assert await team.own_notes(team.ann) == ["I drink <b>tea</b>"]


async def test_every_page_fits_a_desk_and_a_phone_in_light_and_dark(console, team, tab, tmp_path):
    scope = team.chat.team_scope
    await team.seed(scope, f"The runbook is at https://example.org/{'long' * 40}", pinned=True)
    old = await team.seed(scope, "Standup is at 9:30", "We deploy on Tuesdays, after standup")
    await team.dm(team.ann, f"!change {old.id} We deploy on Thursdays, after standup")
    await team.dm(team.bob, "!teach The staging database is reset every Sunday night")
    await tab.go(await console.link())
    await tab.press("Sign in")
    paths = {
        "review": "/review",
        "scopes": "/",
        "notes": f"/notes/{scope}",
        "search": f"/search?scope={scope}&q=deploy",
        "note": f"/notes/{scope}/{old.id}",
        "changes": f"/changes/{scope}",
        "queue": "/queue",
    }
    for name, path in paths.items():
        await tab.go(console.address + path)
        backgrounds = set()
        for screen, (width, height, scheme) in SCREENS.items():
            await tab.look(width, height, scheme)
            assert await tab.read("document.documentElement.scrollWidth") == width, (name, screen)
            backgrounds.add(await tab.read("getComputedStyle(document.body).backgroundColor"))
            await tab.screenshot(tmp_path / f"{name}-{screen}.png")
        assert len(backgrounds) == 2
        if name == "review":
            await tab.press("Approve")
