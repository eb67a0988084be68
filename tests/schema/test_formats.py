"""The values for Zod were each accepted by Zod 3.25 or 4.6, for the type that emits the format."""

import json
import random
from datetime import date, datetime, time, timedelta
from ipaddress import IPv6Address
from re import Pattern
from uuid import UUID

import pytest
from pydantic import AnyUrl, BaseModel, NaiveDatetime, TypeAdapter, ValidationError

from schemalint import validate
from tests.support import STRING

PYDANTIC = {
    datetime: ["2027-01-02T09:30:00.5+01:00", "2027-01-02 09:30", "2027-01-02"],
    date: ["2028-02-29", "2027-01-02T00:00:00Z"],
    time: ["09:30", "09:30:00,5-0100"],
    timedelta: ["-P1Y2W3DT4H5M6.5S", "3 days, 04:05:06", "1d"],
    UUID: ["123e4567e89b42d3a456426614174000", "{123e4567-e89b-42d3-a456-426614174000}"],
    IPv6Address: ["fe80::1%eth0", "::ffff:1.2.3.4"],
    AnyUrl: ["https://u:p@münchen.de:80/a b?q=[1]|%#x", "file:///C:\\x y", "redis://:p@h/0"],
    Pattern: ["(?P<n>a)(?P=n)", r"(?i)a{,3}\Z"],
}


def accepts(name, text, **more):
    return validate(STRING | {"format": name} | more, json.dumps(text), repair=False).ok


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("kind", PYDANTIC, ids=lambda kind: kind.__name__)
def test_what_pydantic_accepts_passes(kind):
    adapter, seeds, rng = TypeAdapter(kind), PYDANTIC[kind], random.Random(0)
    name = adapter.json_schema()["format"]
    assert all(accepts(name, seed) for seed in seeds)
    for _ in range(1000):
        seed = rng.choice(seeds)
        at, new = rng.randrange(len(seed)), rng.choice(["", *"".join(seeds)])
        text = seed[:at] + new + seed[at + rng.randint(0, 2) :]
        try:
            adapter.validate_json(json.dumps(text))
        except ValidationError:
            continue
        assert accepts(name, text), text


@pytest.mark.parametrize("name", ["date", "date-time"])
@pytest.mark.parametrize("text", ["20270105", "14.30", "0", "86400", "1700000000"])
def test_a_number_is_no_date(name, text):
    assert not accepts(name, text)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", ["2027-01-02T09:30Z", "0000-01-01T09:30:00+0100"], ["2027-02-29T09:30", ""]),
        ("date", ["2028-02-29"], ["2027-02-29", "2027-01-02T09:30", "20270102", "1/2/2027"]),
        ("time", ["09:30", "09:30:00.123456789012"], ["24:00", "9:30", "09:30 pm"]),
        ("duration", ["PT1,5S", "P1Y1D", "+PT-1H+2M"], ["P", "PT", "P1H", "5 minutes"]),
        ("email", ["a@b-.com", "ab@ab--c.com", "jörg@müller.de"], ["a@", "a b@c.de", "a@b,c.de"]),
        ("hostname", ["example.com.", "ab--c.com"], ["a_b.com", "-a.com"]),
        ("ipv6", ["::ffff:01.2.3.4"], ["1.2.3.4", "::1%"]),
        ("uri", ["http://😀.com", " https://a.de/100% "], ["example.com", "/a", "http://a b.de"]),
        ("uuid", ["123e4567-e89b-02d3-0456-426614174000"], ["123e4567"]),
    ],
)
def test_what_zod_accepts_passes_and_nonsense_does_not(name, good, bad):
    assert [text for text in good + bad if accepts(name, text)] == good


def test_an_address_goes_by_the_pattern_that_zod_puts_beside_it():
    assert accepts("email", "a..b@c.de", pattern=r"^[^\s@]+@[^\s@]+$")
    assert not accepts("email", "a..b@c.de", pattern="^a")


def test_base64_in_draft_7_is_a_format():
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "contentEncoding": "base64"}
    assert validate(schema, '"aR=="').ok and validate(schema, '"a b"', formats=False).ok
    assert "expected the format base64" in validate(schema, '"a b"').feedback


def test_a_tool_with_its_own_parser_decides():
    class Meet(BaseModel):
        at: NaiveDatetime

    assert validate(Meet, {"at": "2027-01-02T09:00"}).parsed.at == datetime(2027, 1, 2, 9)
    for text in ("2027-01-02T09:00:00Z", "soon"):
        assert [problem.cause for problem in validate(Meet, {"at": text}).problems] == ["validator"]


def test_a_format_that_tells_strings_apart_is_the_standard_one():
    day = {"$defs": {"day": {"format": "date"}}}
    either = day | {"oneOf": [{"$ref": "#/$defs/day"}, {"format": "date-time"}]}
    assert validate(either, '"2027-01-02"').ok and validate(either, '"2027-01-02T00:00:00Z"').ok
    assert validate({"not": {"format": "date-time"}}, '"5"').ok
    nullable = {"oneOf": [STRING | {"format": "time"}, {"type": "null"}]}
    assert validate(nullable, '"09:30"').ok
