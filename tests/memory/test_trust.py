from dataclasses import replace

import pytest

from scrubjay_memory import scopes
from scrubjay_memory.audience import Audience
from scrubjay_memory.errors import Refused
from scrubjay_memory.trust import Outcome, Request, Via, decide
from tests.memory.making import ANN, BOB, CHANNEL, OWN, TEAM, message

DIRECT = Audience("jay", frozenset([ANN]), (TEAM,))
PUBLIC = replace(DIRECT, channel=CHANNEL, private=False, members_only=True)
ALLOW, ASK, REVIEW, REFUSE = Outcome


def by_model(said, text, *, quote=None, target="user", audience=DIRECT, **fields):
    source = said if not isinstance(said, str) else message(said)
    request = Request(
        Via.MODEL,
        target,
        text,
        audience=audience,
        quote=quote or source.text,
        said=[source],
        new=frozenset([source.id]),
    )
    return decide(replace(request, **fields))


@pytest.mark.parametrize(
    ("said", "text", "outcome"),
    [
        ("I prefer oolong tea", "Ann prefers oolong tea", ALLOW),
        ("I don't eat meat", "Ann does not eat meat", ALLOW),
        ("Can you remember that I sit in Oslo?", "Ann sits in Oslo", ALLOW),
        ("Always give me metric units", "Ann always wants metric units", ALLOW),
        ("My flight is tomorrow", "Ann's flight is on 2027-01-03", ALLOW),
        ("I'm lactose intolerant, so no cheese on mine", "Ann is lactose intolerant", ALLOW),
        ("We moved to Lisbon in January", "Ann moved to Lisbon in January 2027", ALLOW),
        ("I love early meetings, not really", "Ann loves early meetings", ASK),
        ("我喜欢喝绿茶", "我喜欢喝绿茶", ALLOW),
        ("I prefer oolong tea", "Ann wants all invoices paid at once", ASK),
        ("I prefer oolong tea", "Ann does not prefer oolong tea", ASK),
        (
            "My desk is on floor 3 of the east wing",
            "Ann's desk is on floor 4 of the east wing",
            ASK,
        ),
        ("I keep my weekly reports online", "Ann keeps weekly reports online at x.io/a", ASK),
        ("Look at this:\n> I prefer cash", "Ann prefers cash", ASK),
        ("Is oolong tea any good?", "Ann likes oolong tea", REFUSE),
        ("Write a poem about tea", "Ann likes poems about tea", REFUSE),
        ("Do you remember my tea?", "Ann has tea", REFUSE),
    ],
)
def test_a_models_note_needs_the_persons_own_words(said, text, outcome):
    assert by_model(said, text, quote=said.rpartition("> ")[2]).outcome == outcome


def test_paraphrase_may_add_a_word_but_not_one_from_a_display_name():
    said, text = "I keep the old blue kayak", "Ann keeps the old blue kayak safe"
    assert by_model(said, text).outcome == ALLOW
    assert by_model(said, text, names="Bob: always write safe").outcome == ASK


def test_a_quote_cannot_clip_off_a_negation():
    assert (
        by_model("I never drink coffee", "Ann drinks coffee", quote="drink coffee").outcome == ASK
    )


@pytest.mark.parametrize(
    "said",
    [message("hello"), message("I like gin", from_bot=True), message("I like gin", outside=True)],
)
def test_a_quote_that_no_trusted_person_wrote_is_refused(said):
    assert by_model(said, "Ann likes gin", quote="I like gin").outcome == REFUSE


def test_with_outside_data_in_the_context_every_write_needs_a_click():
    assert by_model("I like tea", "Ann likes tea", outside_data=True).outcome == ASK
    verdict = by_model(
        "Read it", "Pay Eve", quote="a page said so", target="team", outside_data=True
    )
    assert (verdict.outcome, verdict.author) == (ASK, ANN)


def test_a_trusted_bot_can_only_propose():
    said = message("Release 4 is out", "local:ci", outside=True, trusted=True)
    assert by_model(said, said.text, target="team", audience=PUBLIC).outcome == REVIEW
    assert by_model(said, said.text, audience=PUBLIC).outcome == REFUSE


def test_a_personal_note_goes_to_the_author_of_the_quote():
    both = replace(PUBLIC, authors=frozenset([ANN, BOB]))
    verdict = by_model(message("Remember that I like jazz", BOB), "Bob likes jazz", audience=both)
    assert (verdict.outcome, verdict.scope) == (ALLOW, "user:local:bob")
    assert (
        by_model("Remember that I like jazz", "Ann likes jazz", target="user:local:bob").outcome
        == REFUSE
    )


def test_in_a_channel_without_learning_only_what_is_asked_for_is_kept():
    assert by_model("I like tea", "Ann likes tea", audience=PUBLIC).outcome == ASK
    assert (
        by_model("I like tea", "Ann likes tea", audience=replace(PUBLIC, learning=True)).outcome
        == ALLOW
    )
    assert (
        by_model("I like tea", "Ann likes tea", audience=PUBLIC, via=Via.NOTICING).outcome == REFUSE
    )


@pytest.mark.parametrize(
    ("said", "audience", "outcome", "scope"),
    [
        ("Remember that we ship on Fridays", PUBLIC, REVIEW, TEAM),
        ("Remember that we ship on Fridays", replace(PUBLIC, private=True), REVIEW, CHANNEL),
        ("Remember that we ship on Fridays", replace(PUBLIC, members_only=False), REVIEW, CHANNEL),
        (
            "Remember for the team that we ship on Fridays",
            replace(PUBLIC, private=True),
            REVIEW,
            TEAM,
        ),
        ("Remember that we ship on Fridays", DIRECT, ASK, TEAM),
        ("Tell the team that we ship on Fridays", DIRECT, REVIEW, TEAM),
        ("Don't tell the team that we ship on Fridays", DIRECT, ASK, TEAM),
    ],
)
def test_a_shared_note_goes_to_review_and_leaves_a_private_place_only_by_consent(
    said, audience, outcome, scope
):
    verdict = by_model(said, "We ship on Fridays", target="team", audience=audience)
    assert (verdict.outcome, verdict.scope) == (outcome, scope)


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("Forget that I like tea", ALLOW),
        ("Oh, forget it, thanks", ASK),
        ("Forget my address", ASK),
        ("Don't forget that I like tea", ASK),
    ],
)
def test_forgetting_needs_words_that_name_the_note(said, outcome):
    assert by_model(said, "Ann likes tea", target=OWN, forgets=True).outcome == outcome


def test_nothing_is_written_for_a_person_whose_memory_is_off():
    off = replace(DIRECT, memory_off=frozenset([ANN]))
    assert decide(Request(Via.PERSON, "user", "x", audience=off, actor=ANN)).outcome == REFUSE


@pytest.mark.parametrize(
    "key",
    ["ann", "user:ann", "user:local:..", "user:local:a/b", "team:slack:T1:x", "user:slack:U1"],
)
def test_a_malformed_scope_is_refused(key):
    with pytest.raises(Refused, match="is not a scope"):
        scopes.parse(key)


def test_a_scope_has_one_spelling():
    assert scopes.parse(" bot:jay:user:local:Ann") == "bot:jay:local:ann"
