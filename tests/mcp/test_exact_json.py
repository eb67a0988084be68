"""Which messages can be written again through floats."""

import pytest

from schemalint.mcp.exact_json import may_be_rounded


@pytest.mark.parametrize(
    "number",
    ["0.12345678901234567", "12345678.12345678", "1234567890123456.1", "12345678901234567E2", "1e999", "1e-400"],
)  # fmt: skip
def test_a_number_that_a_float_may_not_hold(number):
    assert may_be_rounded(f"[{number}]".encode())


@pytest.mark.parametrize("number", ["1234567890123456789", "1234567.1234567", "-1.5e10"])
def test_a_number_that_is_kept_anyway(number):
    assert not may_be_rounded(f"[{number}]".encode())
