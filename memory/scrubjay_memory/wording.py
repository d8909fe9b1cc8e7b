"""What a person's words plainly say. The trust filter asks the person when these tests fail.

The cues are English, so in other languages more writes need a click.
"""

import re
from itertools import takewhile

from scrubjay_memory.terms import term_set


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_KEEP = _cue(
    r"(?:^|[.!,:;] |\b(?:please|you|and|also|to) )(?<!do you )(?<!did you )(?<!n't you )"
    r"(?:remember(?! (?:when|how|what|who|where|why|the time)\b)|keep in mind|note (?:that|down)"
    r"|make a note|memori[sz]e|save (?:this|that)|teach|(?:don't|do not|never) forget)\b"
    r"|\b(?:from now on|going forward)\b"
)
_FORGET = _cue(
    r"(?<!n't )(?<!not )(?<!never )\b(?:forget|delete|remove|erase|drop)\b"
    r"|\b(?:no longer|not true|any ?more)\b"
)
_TEAM = _cue(
    r"\b(?:for|with|tell|teach|to) (?:the (?:whole |entire )?(?:team|company|server|workspace)"
    r"|every(?:one|body))\b|\bteam (?:note|memory)\b"
)
_TASK = _cue(
    r"^(?:please |can you |could you )?(?:write|draft|summari[sz]e|translate|explain|find|search"
    r"|fix|make|create|generate|list|show|give|tell me|help|send|book|check|look|calculate)\b"
)
_STANDING = _cue(r"\b(?:always|never|every time|whenever|by default)\b")
_NEGATION = _cue(r"\b(?:not|no|never|neither|without|cannot|dislikes?|hates?|avoids?)\b|n't\b")
_QUOTED = re.compile(r"^[ \t]*>>>(?s:.*)|^[ \t]*>.*$|```(?s:.*?)(?:```|\Z)", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
# Words that a faithful note adds when it turns "I" into the third person.
_FRAMING = term_set("user person prefers preference likes wants said says uses named called team")
_SMALL_TALK = term_set(
    "hi hello hey yo morning afternoon evening night good great nice cool awesome perfect thanks "
    "thank thx ty cheers ok okay k yes yeah yep sure nope lol haha hahaha bye see later soon "
    "tomorrow today sounds got get will right fine well much lot please sorry everyone folks "
    "team guys welcome worries problem np makes sense agree agreed looks wow oh ah hmm back brb "
    "weekend day happy friday done one sec moment 👍 🙏 😂 😀 🙂 🎉 ❤"
)
_ABOUT_SELF = _cue(r"\b(?:i|my|we|our)\b")
_REMEMBER_THAT = _cue(
    r"(?:please,? )?remember,? that[:,]?\s+"
    r"(?!(?:one )?(?:time|day|night|thing)\b(?! (?:is|zone|off)))"
)
_CLAUSE_END = re.compile(r"[,;.!] | (?:and|but|so|because) ")
_DENIAL = _cue(r"\b(?:not (?:really|true|any ?more)|no longer|kidding)\b")
_DATE = re.compile(r"\b(?:on |by |until |from )?20\d\d(?:-\d\d-\d\d)?\b")
_RELATIVE_DAY = _cue(
    r"\b(?:today|tonight|tomorrow|yesterday|ago|next|last|week|month|\w{3,6}day|\d+(?:st|nd|rd|th)"
    r"|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").casefold().split())


def own_words(text: str) -> str:
    """Without block quotes and pasted blocks, which are someone else's."""
    return _QUOTED.sub("\n", text)


def passage(text: str, quote: str) -> str:
    """The whole sentences that hold the quote, so that a clipped "not" cannot flip it; or ""."""
    wanted = _plain(quote).strip("\"'“” .")
    sentences = [plain for sentence in _SENTENCE_END.split(text) if (plain := _plain(sentence))]
    start = " ".join(sentences).find(wanted)
    if start < 0 or not term_set(wanted):
        return ""
    found, offset = [], 0
    for sentence in sentences:
        if offset < start + len(wanted) and offset + len(sentence) > start:
            found.append(sentence)
        offset += len(sentence) + 1
    return " ".join(found)


def supports(words: str, note: str, speaker: str, leeway: int = 3, names: str = "") -> bool:
    """Nearly all that the note says is in the words, numbers and negation included.

    The leeway is for paraphrase. It admits nothing from `names`, which anyone can choose freely.
    """
    if _RELATIVE_DAY.search(words):
        note = _DATE.sub("", note)  # a note may resolve "tomorrow"
    claimed = term_set(note) - _FRAMING - term_set(speaker)
    missing = claimed - term_set(words)
    # Only a clause that the note draws on can negate it.
    clauses = [
        c
        for c in _CLAUSE_END.split(_KEEP.sub("", words))
        if term_set(c) & claimed or _DENIAL.search(c)
    ]
    return (
        bool(claimed)
        and len(missing) <= min(len(claimed) // 3, leeway)
        and missing.isdisjoint(term_set(names))
        and not any(char.isdigit() for term in missing for char in term)
        and all(link.casefold().rstrip(".,") in words for link in re.findall(r"\S+[/@]\S+", note))
        and any(map(_NEGATION.search, clauses)) == bool(_NEGATION.search(_plain(note)))
    )


def asks_to_keep(words: str) -> bool:
    return bool(_KEEP.search(words))


def asks_to_forget(words: str, note: str) -> bool:
    named = term_set(_FORGET.sub("", words)) - _FRAMING - term_set("please note memory")
    return bool(_FORGET.search(words)) and 2 * len(named & term_set(note)) > len(named)


def names_team(words: str) -> bool:
    return bool(_TEAM.search(words))


def asks_to_tell_team(words: str) -> bool:
    """Consent to show managers something that was said in private."""
    refuses = re.search(r"(?:\bnot|n't|never) (?:\w+ ){0,3}(?:for|with|tell|teach|to)\b", words)
    asks = asks_to_keep(words) or re.search(r"\b(?:tell|share|add)\b", words)
    return names_team(words) and bool(asks) and not refuses


def may_state_a_fact(text: str) -> bool:
    """False for small talk, questions and tasks, which are not worth a model call."""
    sentences = [_plain(sentence) for sentence in _SENTENCE_END.split(own_words(text))]
    told = [s for s in sentences if asks_to_keep(s) or not is_question_or_task(s)]
    return any(
        len(term_set(sentence) - _SMALL_TALK) >= (1 if _ABOUT_SELF.search(sentence) else 2)
        for sentence in told
    )


def to_remember(text: str) -> str:
    """What a statement that opens with "remember that" says, up to any question; or ""."""
    opening = _REMEMBER_THAT.match(text.strip())
    sentences = _SENTENCE_END.split(own_words(text.strip()[opening.end() :])) if opening else []
    told = takewhile(lambda sentence: not sentence.rstrip().endswith(("?", "？")), sentences)
    fact = " ".join(filter(None, told)).strip()
    return fact if term_set(fact) else ""


def is_question_or_task(words: str) -> bool:
    is_task = bool(_TASK.search(words)) and not _STANDING.search(words)
    return is_task or words.endswith(("?", "？"))
