"""What a query asks for: its subject, the speakers and the date that it names."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from math import log

import regex

from scrubjay_memory.search.dates import NamedDate, named_date
from scrubjay_memory.search.index import Index
from scrubjay_memory.terms import terms

LONGEST_QUERY = 4000
MOST_TERMS = 16  # a row's matches are the bits of one 16-bit number
_SMALL_TALK = frozenset(
    terms("""
    hi hello hey hiya howdy yo sup bye goodbye later see soon good morning afternoon evening night
    day thanks thank thx ty cheers lot much many welcome please sorry ok okay k yes yeah yep yup
    nope sure fine cool great nice awesome perfect right alright got sounds going everyone lol haha
    oh ah hmm wow well worries np appreciate 👍 🙏 👋 🙂 😊 😂 ❤ hola gracias bonjour salut merci
    hallo danke ciao привет спасибо 你好 谢谢 こんにちは ありがとう
    """)
)
# Words that frame a question without saying what it is about, and other languages' stop words.
_LIGHT = frozenset(
    terms("""
    hi hello hey thanks please tell say said talk discuss mention ask know remember remind recall
    think want need get go make use call like kind type thing something anything one way happen
    el la los las le les un una une de del du des en et y es est que qui quel quelle mi mon ma
    der die das den ein eine und ist ich mein meine wie wo il di che e o da em
    и в на не я что как где это мой моя меня 我的 你 是 了 在 吗 什么 私
    """)
)
_LIGHT_WEIGHT, _STOP_WORD_WEIGHT = 0.3, 0.3
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}]")
_GRAMMAR = regex.compile(r"\p{Hiragana}+")
_ASKS = re.compile(r"\b(who|where|when|why|which)\b", re.I)
_WHEN = re.compile(r"^when\b|\bhow long\b|\b(what|which) (year|month|date|day|time)\b", re.I)


@dataclass(frozen=True)
class Query:
    text: str
    # The subject's terms, each with its share of the whole.
    shares: Mapping[str, float]
    # Terms that name a speaker, in the query's order.
    names: tuple[str, ...] = ()
    date: NamedDate | None = None
    asks_when: bool = False
    # Nothing but framing: "what did Ann say yesterday?"
    open_ended: bool = False

    def word_weights(self) -> dict[str, float]:
        """For the query's vector, which should be about the subject and not about a name."""
        least = _STOP_WORD_WEIGHT * max(self.shares.values(), default=0)
        return {
            word: max((self.shares.get(term, 0) for term in terms(word)), default=least)
            for word in self.text.split()
        }


def is_small_talk(text: str, names: Collection[str] = ()) -> bool:
    """A greeting by name is small talk; a name on its own is a query."""
    words = set(terms(text))
    asks = bool(words and _ASKS.search(text))
    return not asks and _SMALL_TALK.issuperset(words.difference(names) or words)


def understand(text: str, indexes: Collection[Index], now: datetime) -> Query:
    words = list(dict.fromkeys(terms(text)))
    names = [word for word in words if any(index.is_name(word) for index in indexes)]
    date = named_date(text, now)
    light = _LIGHT.union(terms(date.words) if date else ())
    subject = [word for word in words if word not in names]
    return Query(
        text,
        shares(subject or words, indexes, light),
        tuple(names[:MOST_TERMS]),
        date,
        asks_when=bool(_WHEN.search(text)),
        open_ended=light.issuperset(subject),
    )


def shares(
    words: Collection[str], indexes: Collection[Index], light: Collection[str] = _LIGHT
) -> dict[str, float]:
    """Rare terms weigh more. They are counted over all scopes, so that scores are comparable."""
    rows = sum(len(index) for index in indexes)
    weights = {}
    for word in words:
        count = sum(index.count(word) for index in indexes)
        # In a script without spaces, most pairs of characters that nobody wrote are not words.
        slight = word in light or _GRAMMAR.fullmatch(word) or (not count and _UNSPACED.match(word))
        rarity = log(1 + (rows + 1) / (max(count, 1) + 0.5))
        weights[word] = rarity * (_LIGHT_WEIGHT if slight else 1)
    total = sum(weights.values())
    return {word: weight / total for word, weight in weights.items()}
