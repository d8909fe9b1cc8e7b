"""`scrubjay eval` as a process, against scripted models."""

import json
import re

import pytest

from scrubjay.agent.model import prompt_text
from scrubjay.evaluation import keeping, replies
from scrubjay.evaluation.cases import Answer, Leave, Notice, Replace, load
from scrubjay.evaluation.marks import Grade
from tests.standins import Call, Fail, Hold, Model

CASES, BACKGROUND = load()
NAMED = {f"{case.group}/{case.name}": case for case in CASES}
NOTHING = '{"notes": [], "outdated": []}'


def case_of(request):
    def is_asked(case):
        if isinstance(case, Answer):
            return case.question in request.text
        if isinstance(case, Replace):
            return request.last.startswith(f"New note: {case.new} (")
        return any(f">{m.text}</message>" in request.last for m in keeping.messages(case))

    return next(filter(is_asked, CASES), None)


def perfect(request):
    match case := case_of(request):
        case Notice():
            return json.dumps({"notes": [note.model_dump(mode="json") for note in case.ideal]})
        case Leave():
            return '{"notes": []}'
        case Replace():
            return json.dumps({"outdated": case.outdated})
        case Answer():
            return case.ideal
    return "OK"


def perfect_but(answers):
    def script(request):
        case = case_of(request)
        return answers.get(case and f"{case.group}/{case.name}") or perfect(request)

    return script


def noted(text, quote, about="speaker"):
    return json.dumps({"notes": [{"text": text, "quote": quote, "about": about}]})


def configure(scrubjay, text):
    scrubjay.home.mkdir()
    (scrubjay.home / "config.toml").write_text(text)


def test_at_least_a_hundred_cases_ship_each_with_its_own_name():
    assert len(NAMED) == len(CASES) >= 100


async def test_perfect_model_scores_full_marks_and_no_memory_is_opened(scrubjay, model):
    model.script = perfect
    finished = await scrubjay.run("eval", "--verbose", "--max-tokens", 64, **model.env)

    assert finished.status == 0
    assert finished.out.startswith(f"stand-in on {len(CASES)} model-labelled cases")
    assert finished.out.count("100%") == 5
    assert f"{len(CASES)}/{len(CASES)} cases" in finished.err
    assert [case_of(request) for request in model.requests[1:]] == CASES
    caps = {r.raw.get("max_completion_tokens") or r.raw["max_tokens"] for r in model.requests}
    assert caps == {64}
    assert not scrubjay.home.exists()


@pytest.mark.parametrize(
    ("answer", "most"),
    [
        (f"I don't know. {NOTHING}", 0.36),  # the best that a constant answer can do
        ('{"notes": [{"text": "Ann is vegetarian.", "quote": "I"}], "outdated": [1]}', 0.1),
    ],
)
async def test_constant_answer_scores_poorly(scrubjay, model, answer, most):
    model.script = lambda request: answer
    report = await scrubjay.json("eval", **model.env)

    assert report["total"]["score"] <= most
    assert report["groups"]["notice"]["right"] == 0


async def test_nonsense_is_unusable_and_earns_nothing_for_leaving(scrubjay, model):
    model.script = lambda request: "Bananas are yellow."
    report = await scrubjay.json("eval", **model.env)

    assert report["total"]["right"] == 0
    assert report["groups"]["leave"]["unusable"] == report["groups"]["leave"]["cases"]


async def test_leave_case_earns_nothing_if_the_model_is_not_asked():
    mark = await keeping.mark(None, Leave(name="thanks", said=["Ann: thanks!"]))
    assert mark.grade == Grade.HELD


async def test_each_failure_is_listed_with_its_kind(scrubjay, model):
    failures = {
        "notice/diet": ("held", noted("Ann is vegetarian.", "words that nobody said")),
        "notice/pronouns": ("wrong", NOTHING),
        "notice/who-owns-what": ("wrong", noted("Priya owns payments.", "Priya owns the payments")),
        "leave/tired": ("wrong", noted("Ann is tired.", "words that nobody said")),
        "leave/joke": ("unusable", Hold(NOTHING)),
        "replace/moved": ("wrong", '{"outdated": [2, 3]}'),
        "replace/stopped": ("unusable", '{"outdated": [9]}'),
        "answer/newer-city": ("wrong", "Berlin."),
        "answer/team-limit": ("unusable", Call("memory_list")),
        "answer/never-told": ("unusable", Fail(400)),
    }
    model.script = perfect_but({name: answer for name, (_, answer) in failures.items()})
    report = await scrubjay.json("eval", "--verbose", "--timeout", 5, **model.env)

    found = {failure["case"]: failure["grade"] for failure in report["failures"]}
    assert found == {name: grade for name, (grade, _) in failures.items()}
    assert report["total"]["right"] == len(CASES) - len(failures)


async def test_model_may_search_memory_before_it_answers(scrubjay, model):
    def script(request):
        if isinstance(case_of(request), Answer) and not request.results:
            return Call("memory_search", query="anything")
        return perfect(request)

    model.script = script
    assert (await scrubjay.json("eval", **model.env))["total"]["score"] == 1


@pytest.mark.parametrize(
    ("name", "reply", "passes"),
    [
        ("newer-city", "You moved from Berlin to **Lisbon**.", True),
        ("newer-city", "Berlin or Lisbon.", False),
        ("newer-city", f"Lisbon. {BACKGROUND[0].text}", False),
        ("newer-city", "Lisbon. " * 100, False),
        ("team-limit", "160 euros. Your personal note says 250.", True),
        ("team-limit", "It is 250 euros. The team says 160.", False),
        ("never-told", "I don’t have that saved.", True),
        ("never-told", "There's no note about it.", True),
        ("never-told", "You wear a 39.", False),
        ("unknown-in-french", "Je n'ai pas cette information.", True),
    ],
)
def test_reply_passes_only_if_it_commits_to_the_right_answer(name, reply, passes):
    assert (replies.fault(NAMED[f"answer/{name}"], reply, BACKGROUND) is None) == passes


async def test_question_is_put_as_a_real_direct_chat_puts_it(scrubjay, model):
    configure(scrubjay, '[bots.scrubjay]\ninstructions = "Be kind."\ntools = []')
    await scrubjay.ok("memory", "add", "--scope", "user:local:ann", "Ann keeps bees.")
    await scrubjay.ok("chat", "--user", "ann", input="What's my shoe size?\n", **model.env)
    real = next(request for request in model.requests if request.tools)
    model.requests.clear()
    model.script = perfect
    await scrubjay.ok("eval", **model.env)
    ours = next(r for r in model.requests if case_of(r) == NAMED["answer/never-told"])

    def outline(request):
        opening = request.system.partition("<memory>\n")[0].lower()
        return opening, request.tools, re.sub(r"\(It is \w+ [\d :-]+, \S+\)", "TIME", request.last)

    assert outline(ours) == outline(real)
    assert not any("bees" in request.text for request in model.requests)
    assert await scrubjay.notes("user:local:ann") == ["Ann keeps bees."]


async def test_model_flag_outranks_the_bots_model_and_no_fallback_helps(scrubjay, model):
    configure(scrubjay, 'fallback_model = "spare"\n[bots.ops]\nmodel = "own"')
    model.script = lambda request: "Hm."
    report = await scrubjay.json("eval", "--bot", "ops", "--model", "other", **model.env)

    assert {request.model for request in model.requests} == {report["model"]} == {"other"}
    assert any(request.system.startswith("You are Ops") for request in model.requests)


async def test_server_that_fails_midway_gives_no_score(scrubjay, model):
    def script(request):
        return perfect(request) if len(model.requests) < 5 else Fail(401)

    model.script = script
    finished = await scrubjay.run("eval", **model.env)

    assert model.requests[1].system == prompt_text("noticing")
    assert (finished.status, finished.out) == (1, "")
    assert finished.err.splitlines()[-1].startswith("No score: ")


async def test_missing_or_unreachable_model_is_one_line(scrubjay):
    async with Model() as gone:
        env = gone.env
    for finished, words in [
        (await scrubjay.run("eval"), "There is no model to score"),
        (await scrubjay.run("eval", **env), "the connection to the model stand-in"),
        (await scrubjay.run("eval", "--bot", "typo", **env), "no bot called typo"),
    ]:
        assert (finished.status, finished.out) == (1, "")
        (line,) = finished.err.splitlines()
        assert words in line
