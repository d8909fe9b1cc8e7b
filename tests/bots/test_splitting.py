import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scrubjay.chat.events import Place
from scrubjay.chat.posts import Post
from scrubjay.chat.splitting import split_text
from scrubjay.discord import components
from scrubjay.slack import blocks

PLACE = Place(platform="slack", bot="scrubjay", channel="C1")
PIECES = st.sampled_from(
    [*"&<>*_`@#\\[]|~ \n", "\n\n", "<!channel>", "@here", "<@U1>", "word", "é😀", "x" * 700]
)
TEXTS = st.lists(PIECES, min_size=1, max_size=60).map("".join)


@given(TEXTS, st.integers(60, 400))
def test_splitting_loses_nothing_and_keeps_to_the_limit(text, limit):
    parts = split_text(f"a{text}", limit, len, fences=False)
    assert all(0 < len(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(f"a{text}".split())


@given(
    st.lists(st.tuples(st.booleans(), st.integers(1, 40)), min_size=1, max_size=6),
    st.integers(80, 300),
)
def test_code_stays_code_and_prose_stays_prose(runs, limit):
    text = "\n\n".join(
        "```py\n" + "code()\n" * n + "```" if is_code else "prose " * n for is_code, n in runs
    )
    for part in split_text(text, limit, len, fences=True):
        assert len(part) <= limit
        assert part.count("```") % 2 == 0
        for token in MarkdownIt().parse(part):
            assert ("prose" if token.type == "fence" else "code") not in token.content


@pytest.mark.parametrize("markdown", [True, False])
@given(TEXTS, st.integers(1, 30))
def test_what_is_sent_fits_each_platform_and_pings_nobody(markdown, text, times):
    post = Post(place=PLACE, text=text * times, markdown=markdown, link="https://example.com/1")
    assert all(len(components.content(part)) <= 2000 for part in components.split(post))
    for part in blocks.split(post):
        sent = blocks.message(part)
        body = sent["blocks"][0]["text"]
        assert len(body) <= 12_000 if markdown else len(body["text"]) <= 3000
        assert len(sent["text"]) <= 4000
        assert not re.search("<!channel|<@U", f"{body}{sent['text']}")


@given(TEXTS)
def test_a_note_is_shown_letter_for_letter(text):
    assert blocks.read(blocks.escape(text)) == text
    assert re.sub(r"\\(.)", r"\1", components.escape(text)) == text
    inline = MarkdownIt().parseInline(components.escape(text))[0].children
    assert {token.type for token in inline} <= {"text", "text_special", "softbreak", "hardbreak"}
