"""Exchanges that real providers accepted pass through unharmed. They are read in place."""

import copy
import json

import pytest

from schemalint.toolset.prepare import prepare_in_transit
from schemalint.wire.apis import APIS, get_api
from schemalint.wire.registry import get_wire
from tests.round_trip.exchanges import assembled, seen_in
from tests.support import ROOT, errors

RECORDED = ROOT.parent / "shared" / "corpus" / "recorded"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not RECORDED.is_dir(), reason="no recordings")]
STRICT = {"openai": "openai-strict", "anthropic": "anthropic-strict", "bedrock": "bedrock-strict"}


def rows(name):
    lines = (RECORDED / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [row for row in map(json.loads, lines) if row["api"] in APIS]


def prepared(row, target=None):
    before = copy.deepcopy(row["request"])
    own = prepare_in_transit(row["request"], target, api=row["api"], model=row["model"])
    assert row["request"] == before
    return own


def test_an_accepted_request_loses_nothing_and_keeps_its_history():
    accepted = [row for row in rows("requests") + rows("verdicts") if row["status"] == 200]
    for row in accepted:
        own, key = prepared(row), get_api(row["api"]).history_key
        assert own.losses == []
        assert own.request.get(key) == row["request"].get(key)
        assert (own.request is row["request"]) == (not own.changes)
    assert len(accepted) > 1000


def test_a_reply_comes_back_as_it_was():
    for row in rows("responses"):
        own = prepared(row, row["provider"])
        if row["stream"]:
            assert list(own.restore_stream(row["events"])) == row["events"]
        else:
            assert own.restore(row["response"]) == row["response"]


def with_new_names(value):
    """Every tool under a name that no provider takes."""
    return json.loads(json.dumps(value), object_hook=_renamed)


def _renamed(fields):
    is_tool = any("schema" in key.lower() or key == "parameters" for key in fields)
    return fields | {"name": fields["name"] + " "} if is_tool and "name" in fields else fields


def test_a_recorded_reply_is_restored_alike_whole_and_streamed():
    """Each recorded call is taken for one to a tool whose name and shape were converted."""
    count = 0
    for row in rows("responses"):
        api = row["api"]
        own = prepared(
            row | {"request": with_new_names(row["request"])}, STRICT.get(row["provider"])
        )
        reply = assembled(api, row["events"]) if row["stream"] else row["response"]
        text, calls, reason = seen_in(api, own.restore(reply))
        assert (text, reason) == seen_in(api, reply)[::2]
        assert len(calls) == len(seen_in(api, reply)[1])
        count += sum(call.name.endswith(" ") for call in calls)
        if row["stream"]:
            streamed = assembled(api, own.restore_stream(row["events"]))
            assert seen_in(api, streamed) == (text, calls, reason)
    assert count > 500


def test_a_history_that_is_converted_for_strict_mode_is_still_accepted():
    for row in rows("requests"):
        if target := STRICT.get(row["provider"]):
            own, wire = prepared(row, target), get_wire(row["api"])
            assert errors(own.request, target) == []
            history = own.request[wire.api.history_key]
            assert len(history) == len(row["request"][wire.api.history_key])
