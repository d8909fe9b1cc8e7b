import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from scrubjay_memory.note import LONGEST_LINE
from scrubjay_memory.search.passages import passages
from tests.memory.making import OWN
from tests.memory.search.asking import found, keep, say

NOTES = ("My dog is called Rex", "I am allergic to peanuts", "We deploy on Fridays")
ABROAD = {
    "cafe zurich": "Mon café préféré est à Zürich",
    "Łódź": "The office in Lodz opens at nine",
    "где живёт бабушка": "Бабушка живёт в Казани",
    "我的猫叫什么名字": "我的猫叫小白",
    "会议是什么时候": "周五下午有会议",
    "好きな食べ物は何ですか": "好きな食べ物は寿司です",
    "กาแฟ": "ฉันชอบกาแฟดำ",
}


@pytest.mark.parametrize("count", [1, 3])
async def test_small_talk_and_unrelated_questions_find_nothing(either, count):
    await keep(either, *NOTES[:count])
    await say(either, "hi", "thanks!", "Good morning, how are you?")
    small_talk = (
        "hi",
        "thanks",
        "hey Ann",
        "ok, thank you so much!",
        "good morning",
        "how are you?",
        "👍",
        "",
    )
    unrelated = ("What is the capital of Mongolia called?", "How do I reverse a linked list?")
    for query in small_talk + unrelated:
        assert await found(either, query) == [], query


async def test_a_question_finds_its_note_and_no_other(either):
    await keep(either, *NOTES)
    assert await found(either, "Hi! Can you remind me what my dog's name is?") == [NOTES[0]]


async def test_a_note_is_found_by_meaning_alone(memory):
    await keep(memory, "I drive a Volvo", *NOTES)
    assert await found(memory, "what car do I have?") == ["I drive a Volvo"]


async def test_accents_other_scripts_and_unspaced_languages_are_found(either):
    await keep(either, *ABROAD.values())
    for query, text in ABROAD.items():
        assert await found(either, query) == [text], query


async def test_sharing_a_language_is_not_relevance(either):
    await keep(either, *ABROAD.values())
    for query in (
        "Какая завтра будет погода?",
        "明天的天气怎么样",
        "Quelle est la hauteur du volcan?",
    ):
        assert await found(either, query) == [], query


async def test_a_topic_is_found_once_by_a_passage_deep_inside(either):
    filler = "The committee reviewed the quarterly figures and moved on. " * 400
    await keep(either, f"{filler}The spare key is under the blue flowerpot. {filler}")
    (hit,) = await either.search.find("where is the spare key?", [OWN], patience=None)
    assert "blue flowerpot" in hit.passage


async def test_an_archived_note_is_found(either):
    (old,) = await keep(either, NOTES[0])
    await keep(either, *(f"Invoice {n} was paid" for n in range(210)))
    assert old in await either.notes.archived(OWN)
    assert await found(either, "my dog") == [old.text]


async def test_neighbours_are_the_notes_on_the_same_subject(either):
    await keep(either, "Standup is at 9", *NOTES)
    await say(either, "Standup is boring")
    assert await found(either, "Standup is at 10", neighbours=True) == ["Standup is at 9"]
    assert await found(either, "I play the cello", neighbours=True) == []


async def test_neighbours_need_no_word_in_common(memory):
    await keep(memory, "I live in Lisbon", *NOTES)
    assert await found(memory, "I moved to Berlin", neighbours=True) == ["I live in Lisbon"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters()))
@example("dog \ud800")
@example("dog on 39 February 0000, or 0000-01-99?")
@example("Ann " + " ".join(f"dog{n}" for n in range(2000)))
@example("Ann")
@example("[UNK] [SEP] dog")
async def test_any_text_is_a_valid_query(memory, query):
    if not await memory.notes.count(OWN):
        await keep(memory, *NOTES)
        await say(memory, "The dog barked", "")
    for neighbours in (False, True):
        assert len(await found(memory, query, neighbours=neighbours)) <= len(NOTES) + 2


@given(st.lists(st.text("ab.\n", min_size=1, max_size=30), min_size=1, max_size=200))
def test_every_word_of_a_text_is_whole_in_some_passage(words):
    parts = passages(" ".join(words))
    assert max(map(len, parts)) <= LONGEST_LINE
    assert all(any(word in part for part in parts) for word in words)
