"""The memory panel: Slack's Home tab, and elsewhere a private message with pages."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate
from string import punctuation

from scrubjay.changes import cards
from scrubjay.chat.posts import Button, Post, Section
from scrubjay.commands.browsing import paged, provenance
from scrubjay.commands.review import waiting_for
from scrubjay.turn.call import Call
from scrubjay_memory import budget
from scrubjay_memory.database import text
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import Note

# A heading with its buttons, the items from `start` on, and how many there are in all.
Tab = tuple[Section, list[Section], int]
_LONGEST_RESULT = 2000


async def panel(call: Call, words: str) -> list[Post]:
    store, place = call.scene.app.store, call.event.place
    last_view = store.key("panel", call.person.key)
    if words:
        await store.redis.set(last_view, words[:40], ex=600)
    name, page = paged(words or (text(await store.redis.get(last_view)) if place.home else ""))
    tabs = {
        tab: title for tab, (title, _) in _TABS.items() if tab != "review" or call.person.manages
    }
    name = name.lower() if name.lower() in tabs else "mine"
    size = call.scene.platform.panel.items
    heading, items, total = await _TABS[name][1](call, (page - 1) * size, size)
    if page > 1 and not items:  # the last item of the last page has just gone
        return await panel(call, f"{name} page {max(1, -(-total // size))}")

    turning = []
    if page > 1:
        turning.append(Button(label="Previous", command=f"panel {name} page {page - 1}"))
    if page * size < total:
        turning.append(Button(label="Next", command=f"panel {name} page {page + 1}"))
    counts = f"{(page - 1) * size + 1} to {(page - 1) * size + len(items)} of {total}"
    ending = Section(text=counts if items else "Nothing here yet.", buttons=tuple(turning))
    menu = [Button(label=title, command=f"panel {tab}") for tab, title in tabs.items()]
    post = call.privately("Memory", *menu).but(sections=(heading, *items, ending))
    return [post.but(replaces=call.event.clicked if words else "")]


async def around(call: Call, posts: list[Post]) -> list[Post]:
    """In the Home tab, a command's answer stands above the refreshed panel."""
    here = [post for post in posts if post.place == call.event.place]
    if any(post.sections for post in here):
        return posts
    elsewhere = [post for post in posts if post not in here]
    if len(here) > 6 or any(len(post.text) > _LONGEST_RESULT for post in here):
        direct = await call.scene.platform.direct(call.person.user)
        elsewhere += [post.but(place=direct, only_for="") for post in here if direct]
        here = [call.privately("The answer is long, so it is in our direct chat.")]
    (view,) = await panel(call, "")
    results = tuple(Section(text=post.text, buttons=post.buttons) for post in here)
    return [view.but(sections=results + view.sections), *elsewhere]


async def _mine(call: Call, start: int, size: int) -> Tab:
    notes, total = await call.memory.notes.newest(call.own_scopes, start, size)
    (loaded,) = await call.memory.notes.loaded(call.own_scopes[0])
    off = call.person.key in call.audience.memory_off
    heading = Section(
        text=f"Your notes ({budget.gauge(loaded.notes)}). Memory is {'off' if off else 'on'}.",
        buttons=(
            Button(label="Add", command="remember", asks="A new note"),
            Button(label="Search", command="memory", asks="Search for"),
            Button(
                label=f"Turn memory {'on' if off else 'off'}",
                command=f"memory {'on' if off else 'off'}",
            ),
        ),
    )
    return heading, [_item(call, note, _edit(note), _forget(note)) for note in notes], total


async def _about(call: Call, start: int, size: int) -> Tab:
    loaded = await call.memory.notes.loaded(*call.own_scopes)
    notes = [note for scope in loaded for note in scope.notes[::-1] if note.about_me]
    heading = Section(
        text="About me: every bot may use these when you talk to it in a group.",
        buttons=(Button(label="Add", command="about", asks="About me"),),
    )
    items = [
        _item(
            call, note, _edit(note), Button(label="Keep private", command=f"about remove {note.id}")
        )
        for note in notes[start : start + size]
    ]
    return heading, items, len(notes)


async def _team(call: Call, start: int, size: int) -> Tab:
    shared = [scope for scope in call.private_scopes if scope not in call.own_scopes]
    notes, total = await call.memory.notes.newest(shared, start, size)
    heading = Section(
        text="Shared notes. A manager approves each change.",
        buttons=(Button(label="Teach", command="teach", asks="A note for the team"),),
    )
    return heading, [_item(call, note, _forget(note)) for note in notes], total


async def _changes(call: Call, start: int, size: int) -> Tab:
    changes = [c for scope in call.own_scopes for c in await call.memory.notes.undoable(scope)]
    changes.sort(key=lambda change: change.at, reverse=True)
    items = []
    shown = [await call.memory.notes.change(c.scope, c.id) for c in changes[start : start + size]]
    for change in filter(None, shown):
        parts = [
            f"{verb} {_lines(notes)}"
            for verb, notes in (("Saved", change.added), ("Removed", change.removed))
            if notes
        ]
        line = _cut(call, f"{change.at.date()}: {' '.join(parts)}")
        items.append(
            Section(
                text=line, buttons=(Button(label="Undo", command=f"undo {change.id}"),), item=True
            )
        )
    return Section(text="Recent changes to your notes."), items, len(changes)


async def _review(call: Call, start: int, size: int) -> Tab:
    try:
        waiting = await waiting_for(call)
    except Refused:
        waiting = []
    items = []
    for proposal in waiting[start : start + size]:
        card = cards.card(proposal, call.event.place)
        if _cut(call, card.text) != card.text:  # nobody approves it unread
            card = card.but(
                text=_cut(call, card.text),
                buttons=(Button(label="Read", command=f"review {proposal.id}"),),
            )
        items.append(Section(text=card.text, buttons=card.buttons[::2], item=True))
    return Section(text="Waiting for review."), items, len(waiting)


_TABS: dict[str, tuple[str, Callable[[Call, int, int], Awaitable[Tab]]]] = {
    "mine": ("Your notes", _mine),
    "about": ("About me", _about),
    "team": ("Team notes", _team),
    "changes": ("Recent changes", _changes),
    "review": ("Review", _review),
}


def _item(call: Call, note: Note, *buttons: Button) -> Section:
    source = provenance(call, note)
    return Section(text=f"{_cut(call, note.line, source)}\n{source}", buttons=buttons, item=True)


def _edit(note: Note) -> Button:
    return Button(label="Edit", command=f"change {note.id}", asks="The note")


def _forget(note: Note) -> Button:
    return Button(label="Forget", command=f"forget {note.id}")


def _lines(notes: Sequence[Note]) -> str:
    return ", ".join(f"“{note.line}”" for note in notes[:3]) + " …" * (len(notes) > 3)


def _cut(call: Call, words: str, beside: str = "") -> str:
    room = max(40, call.scene.platform.panel.characters - len(beside))
    # Punctuation may need escaping, which doubles it.
    sizes = accumulate(1 + (char in punctuation) for char in words)
    fitting = sum(size < room for size in sizes)
    return words if fitting == len(words) else f"{words[:fitting]}…"
