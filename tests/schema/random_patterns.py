"""Random patterns in JavaScript's syntax, and texts that come near to matching them."""

# ruff: noqa: SIM905

import re

LITERALS = [
    *"abZ09_-/ ,é日",
    *r"\. \- \/ \$ \^ \* \( \[ \] \{ \: \x41 \u00e9 \t \n \v \\".split(),
    '"',
]
SHORTHANDS = r"\d \D \w \W \s \S".split()
MEMBERS = [*"abZ09_.$é", *r"a-f 0-5 \. \- \/ \] \^ \x41 \x30-\x39 \n \\".split(), *SHORTHANDS]
REPEATS = ["", "", "", "", "*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}"]
ALPHABET = 'abfgAZ059_-/ ,.$^*([]{:\\"é日٣😀\t\n\r\v\xa0\u2003\u2028\ufeff\x85'


def pattern(rng):
    anchors = rng.choice([("^", "$")] * 3 + [("^", ""), ("", "$"), ("", "")])
    return "|".join(_branch(rng, 2).join(anchors) for _ in range(rng.choice([1, 1, 1, 2])))


def _branch(rng, depth):
    return "".join(_atom(rng, depth) + rng.choice(REPEATS) for _ in range(rng.randint(1, 3)))


def _atom(rng, depth):
    kind = rng.random()
    if kind < 0.15 and depth:
        inner = "|".join(_branch(rng, depth - 1) for _ in range(rng.randint(1, 2)))
        return f"{rng.choice(['(', '(?:'])}{inner})"
    if kind < 0.4:
        members = "".join(rng.sample(MEMBERS, rng.randint(1, 3)))
        return f"[{rng.choice(['', '', '^'])}{members}{rng.choice(['', '', '-'])}]"
    return rng.choice([*SHORTHANDS, "."] if kind < 0.6 else LITERALS)


def texts(rng, pattern, count):
    likely = re.sub(r"\\[a-zA-Z]|[\^$*+?|()\[\]{}\\]", "", pattern) + "5a "
    for _ in range(count):
        length = rng.randint(0, 5)
        yield "".join(rng.choice(rng.choice([likely, likely, ALPHABET])) for _ in range(length))
