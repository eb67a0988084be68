"""Exchanges that other projects recorded with the providers pass through unharmed."""

import json

import httpx2
import pytest

from schemalint.gateway.exchange import RoundTrip
from schemalint.gateway.transport import send
from schemalint.wire.routes import route_of
from tests.clients.provider import sse
from tests.support import ROOT

RECORDED = ROOT.parent / "shared/corpus/recorded"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not RECORDED.is_dir(), reason="needs the recorded exchanges"),
]


def rows(name):
    lines = (RECORDED / name).read_text(encoding="utf-8").splitlines()
    kept = (row for row in map(json.loads, lines) if row.get("status", 200) == 200)
    kept = (row for row in kept if "cohere" not in row["endpoint"])  # an API of its own
    return [
        row for row in kept if row["api"] != "bedrock-converse" and "bedrock" not in row["endpoint"]
    ]


def test_each_endpoint_is_known_by_its_path():
    for row in rows("verdicts.jsonl") + rows("responses.jsonl"):
        assert route_of(httpx2.URL(row["endpoint"]).path).api == row["api"], row["endpoint"]


def passed(row, trip):
    """The request as it is sent on, and the reply before and after us."""
    if row.get("events"):
        reply, kind = b"".join(map(sse, row["events"])), "text/event-stream"
    else:
        reply, kind = json.dumps(row.get("response", {})).encode(), "application/json"

    def forward(request):
        sent.append(json.loads(request.content))
        return httpx2.Response(200, headers={"content-type": kind}, content=reply, request=request)

    sent, url = [], httpx2.URL(row["endpoint"]).copy_with(scheme="http", host="127.0.0.1")
    response = send(trip, httpx2.Request("POST", url, json=row["request"]), forward)
    return sent[0], reply, response.read()


def test_accepted_requests_and_their_replies(caplog):
    trips, same, count = {}, 0, 0
    for row in rows("requests.jsonl") + rows("responses.jsonl"):
        target = {"google": "gemini", "vertex": "gemini"}.get(row["provider"], row["provider"])
        trip = trips.get(target) or trips.setdefault(target, RoundTrip(target, False))
        sent, before, after = passed(row, trip)
        assert after == before, row["endpoint"]
        count, same = count + 1, same + (sent == row["request"])
    assert count > 500 and same > count / 2
    assert "unconverted" not in caplog.text
