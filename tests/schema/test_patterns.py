import pytest

from schemalint.schema import patterns, plain_patterns


@pytest.mark.parametrize(
    ("pattern", "features"),
    [
        ("^[a-z]{1,64}$", ()),
        (r"^[(?=]\(?=\\b[\b]$", ()),
        ("^(?<!a)b$", ("lookaround",)),
        (r"^(a)\1\b$", ("backreference", "word-boundary")),
        (r"^[\p{L}]$", ("unicode-property", "not-python")),
        ("^(ab){2}c{1,500}$", ("large-range", "group-range")),
        ("^a|b$", ("unanchored",)),
    ],
)
def test_features(pattern, features):
    found = patterns.features(pattern)
    assert tuple(name for name in found if name not in plain_patterns.FEATURES) == features


@pytest.mark.parametrize(
    ("pattern", "plain"),
    [(r"[\w-.]", r"[\w\-.]"), (r"\A(?<y>a){,3}\Z", "^(a){0,3}$"), ("{a}[a-z]", r"\{a\}[a-z]")],
)
def test_respelling(pattern, plain):
    assert patterns.respell(pattern) == plain
