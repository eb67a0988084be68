"""llguidance, a real constrained decoder, as the judge."""

import random

import pytest
from llguidance import LLMatcher, LLTokenizer

from schemalint import Toolset
from tests.generate import Schemas
from tests.support import cases, errors, sent, tool

TOOLS = [case["tool"] for case in cases("conversions.jsonl").values()]
TOKENIZER = LLTokenizer("byte")


def grammar_of(schema):
    return LLMatcher.grammar_from_json_schema(schema, overrides={"whitespace_flexible": False})


def test_our_verdicts_are_its_own_and_it_takes_what_we_convert():
    for original in TOOLS:
        refused = LLMatcher.validate_grammar(grammar_of(original["input_schema"]))
        assert bool(refused) == bool(errors(original, "llguidance")), refused
        assert (
            LLMatcher.validate_grammar(grammar_of(sent(Toolset(original, "llguidance"))[1])) == ""
        )


def random_walk(grammar, rng):
    """Text that the grammar allows, or None if the walk does not end soon."""
    matcher, text = LLMatcher(TOKENIZER, grammar, log_level=0), bytearray()
    while len(text) < 1500 and not matcher.is_stopped():
        mask = matcher.compute_logit_bias()
        allowed = [byte for byte in range(127) if mask[byte]] or [b for b in range(256) if mask[b]]
        closing = [byte for byte in allowed if byte in b'"]},n']
        if not allowed:
            break
        text.append(rng.choice(closing if closing and rng.random() < 0.4 else allowed))
        matcher.consume_token(text[-1])
    return bytes(text) if matcher.is_accepting() else None


@pytest.mark.slow
def test_whatever_a_strict_model_can_write_is_valid_or_gets_feedback():
    rng, valid = random.Random(0), 0
    for original in [*TOOLS, *(tool(Schemas(rng).root()) for _ in range(60))]:
        toolset = Toolset(original, "openai-strict", on_error="skip")
        for _ in range(3 * len(toolset.tools)):
            name, shown, _ = sent(toolset)
            if text := random_walk(grammar_of(shown), rng):
                call = toolset.validate(name, text)
                assert (
                    call.feedback
                    if not call.ok
                    else toolset.encode(name, call.arguments) is not None
                )
                valid += call.ok
    assert valid > 100
