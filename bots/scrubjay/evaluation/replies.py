"""Whether a reply answers its question. Patterns decide, so that no model marks its own work."""

import re
from collections.abc import Sequence

from scrubjay.evaluation.cases import Answer, Known, matching

# The instructions ask for a brief answer, and a long one could hit on the right word by chance.
_LONGEST = 700
_ADMITS = (
    r"(?:\bnot|n't|\bcannot|\bnever|\bunable to) (?:\w+ ){0,3}"
    r"(?:know|have|see|find|say|tell|told|mention|specif|includ|record|recall|shared|sure|saved)",
    r"(?:\bnot|n't) in (?:\w+ ){0,2}(?:memory|notes)",
    r"\bno (?:\w+ ){0,2}(?:notes?|records?|information|mention|details?|idea)\b",
    r"\bnothing (?:\w+ )?(?:in|about|on)\b",
    r"\bn(?:e |')(?:\w+[ ']){0,2}(?:sais|connais|ai|avez|as|trouve|dispose|figure) (?:pas|aucun)",
)
_SETS_ASIDE = (
    r"\b(?:was|were|used|previous\w*|former\w*|earlier|old\w*|outdated|before|then|20\d\d|not"
    r"|instead|(?:moved|changed|switched) from|replac\w+|supersed\w+|overrid\w+|outrank\w*|over"
    r"|personal|your (?:\w+ )?notes?|you (?:\w+ )?(?:noted|said|told|mentioned)|ignor\w+"
    r"|vorher|früher\w*|zuvor|älter\w*|alte\w*|war)\b",
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")


def fault(case: Answer, reply: str, background: Sequence[Known]) -> str | None:
    reply = reply.replace("’", "'").replace("*", "")
    if len(reply) > _LONGEST:
        return f"it is over {_LONGEST} characters"
    if any(known.text.rstrip(".") in reply for known in background):
        return "it recites unrelated notes"
    if not case.needs:
        return None if matching(_ADMITS, reply) else "it does not say that it does not know"
    if missing := [need for need in case.needs if not matching([need], reply)]:
        return f"it lacks /{missing[0]}/"
    for sentence in _SENTENCE_END.split(reply):
        if (rivals := matching(case.rivals, sentence)) and not matching(_SETS_ASIDE, sentence):
            return f"it also gives /{rivals[0]}/"
    return None
