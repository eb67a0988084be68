"""Each respelling of a pattern matches the same texts as the pattern."""

import random
import re

import pytest

from schemalint.schema import patterns, plain_patterns
from schemalint.schema.pattern_dialects import tokens_of
from tests.schema import random_patterns

ANY = r"(?:[^\n]|[\n])*"
SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"


def plain(pattern, anchored=True):
    return plain_patterns.spelling(tokens_of(pattern), anchored)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"^\d{4}-\d\d$", "^[0-9]{4}-[0-9][0-9]$"),
        (r"^[\w.-]+$", r"^[\x2d.0-9A-Z_a-z]+$"),
        (r"^[^\d]\D$", "^[^0-9][^0-9]$"),
        (r"^[^\W\d]$", "^[A-Z_a-z]$"),
        (r"^[\s\S]*$", f"^{ANY}$"),
        (r"^a\/b\-c$", "^a/b-c$"),
        (r"^[a\.]$", "^[.a]$"),
        (r"^v\.?1$", "^v[.]?1$"),
        ("^é+$", "^[é]+$"),
        ("^a]$", r"^a\]$"),
        ("^a+?$", "^a+$"),
        ("^0x", f"^0x{ANY}$"),
        (r"\.png$", rf"^{ANY}\.png$"),
        (".*a.*", f"^{ANY}a{ANY}$"),
        (".*", f"^{ANY}$"),
        ("^a$|^b$", "^(?:a|b)$"),
        ("(^a$)|(^b)", f"^(?:a|b{ANY})$"),
        *((p, None) for p in [r"^(a)\1$", r"\ba", "^(?=a).$", r"^\p{L}$", "(^|,)a", "^(a$", "a**"]),
        ("(" * 500 + "a" + ")" * 500, None),
    ],
)
def test_spelling(pattern, expected):
    assert plain(pattern) == expected


@pytest.mark.parametrize("seed", range(10))
def test_every_spelling_matches_the_same_texts(seed):
    rng, matched = random.Random(seed), 0
    for pattern in (random_patterns.pattern(rng) for _ in range(40)):
        texts = list(random_patterns.texts(rng, pattern, 50))
        expected = [patterns.matches(pattern, text) for text in texts]
        matched += sum(expected)
        for spelling in set(patterns.spellings(pattern)):
            assert [patterns.matches(spelling, text) for text in texts] == expected, pattern
    assert matched > 100


@pytest.mark.parametrize("seed", range(5))
def test_a_spelling_is_plain_and_stays_as_it_is(seed):
    rng = random.Random(seed)
    for spelling in filter(None, (plain(random_patterns.pattern(rng)) for _ in range(100))):
        found = plain_patterns.features(tokens_of(spelling))
        assert found <= {"any-character"} or "escaped-in-json" in found, spelling
        assert plain(spelling) == spelling or "|" in spelling


@pytest.mark.parametrize(
    ("shorthand", "has"),
    [
        ("d", lambda c: c.isascii() and c.isdigit()),
        ("w", lambda c: c.isascii() and (c.isalnum() or c == "_")),
        ("s", lambda c: c in SPACES or "\u2000" <= c <= "\u200a"),
    ],
)
def test_a_shorthand_is_spelt_as_ecma_262_defines_it(shorthand, has):
    characters = "".join(map(chr, [*range(0x10000), 0x1F600, 0x10FFFF]))
    inside = re.findall(plain(f"\\{shorthand}", anchored=False), characters)
    outside = re.findall(plain(f"\\{shorthand.upper()}", anchored=False), characters)
    assert inside == list(filter(has, characters))
    assert len(outside) + len(inside) == len(characters) and not any(map(has, outside))
