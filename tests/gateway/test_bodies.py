"""What the gateway does not change in a body means the same once it is written again."""

import pytest

from schemalint.gateway.bodies import parse_reply, parse_request


@pytest.mark.parametrize("parse", [parse_request, parse_reply])
@pytest.mark.parametrize("kept", [b"1e999", b"-1e999", rb'"\ud83d"', b"1" * 30, b"null"])
def test_an_odd_value_beside_a_change_is_kept(parse, kept):
    parsed = parse(b'{"kept":%b}' % kept)
    assert parsed.encode(parsed.value | {"new": 1}) == b'{"kept":%b,"new":1}' % kept
