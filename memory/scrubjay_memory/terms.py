"""Turns text in any script into the terms that search and the trust filter compare."""

import unicodedata
from functools import lru_cache

import regex
from py_rust_stemmers import SnowballStemmer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+|\p{{So}}")
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]")
_HAN = regex.compile(r"\p{Han}")
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_STEMMER = SnowballStemmer("english")
_COMMON = """
    a about after again all also am an and any are as at be because been before being but by can
    could d did didn do does doesn doing don for from had has have having he her here hers him his
    how i if in into is isn it its just ll m me more most my no nor not of off on or other our ours
    out over re s she should so some such t than that the their theirs them then there these they
    this those to too under until up us ve very was wasn we were what when where which while who
    whom whose why will with would you your yours
"""
_STOP_WORDS = frozenset(_COMMON.split())


def terms(text: str) -> list[str]:
    """Stemmed words without accents or stop words; in unspaced scripts, pairs of characters."""
    return [term for chunk in text.split() for term in _chunk_terms(chunk)]


def forget_recent_text() -> None:
    term_set.cache_clear()
    _chunk_terms.cache_clear()


@lru_cache(maxsize=4096)
def term_set(text: str) -> frozenset[str]:
    return frozenset(terms(text))


@lru_cache(maxsize=100_000)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", chunk).casefold()).translate(_STROKED)
    found: list[str] = []
    for word in _WORD.findall(unicodedata.normalize("NFC", plain)):
        if _IS_UNSPACED.match(word):
            found += [word[i : i + 2] for i in range(max(1, len(word) - 1))]
            found += _HAN.findall(word) if len(word) > 1 else []  # one ideograph can be a word
        elif word not in _STOP_WORDS:
            found.append(_STEMMER.stem_word(word))
    return tuple(found)
