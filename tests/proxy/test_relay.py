"""What becomes of each message, with the test playing both the client and the server."""

import json

import pytest

from schemalint.errors import UsageError
from schemalint.mcp.proxy.relay import Relay
from schemalint.mcp.proxy.tools import ProxiedTools, Selection
from tests.mcp.running import mcp_tool
from tests.support import INTEGER, STRING, obj

TARGETS = ["anthropic", "openai", "gemini"]
COUNT = mcp_tool("count", obj(["n"], n=INTEGER | {"minimum": 1}))
CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}


def line(message):
    return message if type(message) is bytes else json.dumps(message).encode() + b"\n"


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(name, arguments, id=7, **params):
    return request(id, "tools/call", name=name, arguments=arguments, **params)


def answer(id, **result):
    return {"jsonrpc": "2.0", "id": id, "result": result}


class Wires:
    def __init__(self, targets=TARGETS, prefix="", include=(), exclude=(), **options):
        self.to_client, self.to_server, self.warnings = [], [], []
        tools = ProxiedTools(
            targets, None, prefix, self.warnings.append, Selection(include, exclude)
        )
        self.relay = Relay(tools, self.to_client.append, self.to_server.append, **options)

    def client(self, message):
        """Sends as the client. Gives what the client and the server get."""
        self.relay.from_client(line(message))
        return self._taken()

    def server(self, message):
        self.relay.from_server(line(message))
        return self._taken()

    def _taken(self):
        taken = [[json.loads(each) for each in sent] for sent in (self.to_client, self.to_server)]
        del self.to_client[:], self.to_server[:]
        return tuple(taken)

    def list(self, *tools, **params):
        asked = request(1, "tools/list", **params)
        assert self.client(asked) == ([], [asked])
        [listed], [] = self.server(answer(1, tools=tools))
        return listed["result"]["tools"]

    def forwarded(self, name, arguments):
        [], [sent] = self.client(call(name, arguments))
        return sent["params"]["name"], sent["params"]["arguments"]


@pytest.fixture
def wires():
    return Wires()


@pytest.mark.parametrize(
    "sent",
    [
        b'{ "id":1, "method":"resources/read", "params":{"uri":"\\u00e9","n":1.10e400}, "x":1}\r\n',
        b'{"jsonrpc":"2.0","id":"s1","result":{"tools":[{"name":"a.b"}],"n":123456789012345678901}}\n',
        b'{"jsonrpc":"2.0","id":1,"method":"sampling/createMessage","params":{"tools":[{"name":"a.b"}]}}\n',
        b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":5}}\n',
        b'{"jsonrpc":"2.0","id":3,"result":{"text":"\\ud83d list_changed"}}\n',
        b'[{"jsonrpc":"2.0","id":2,"method":"ping"}, {"method":["x"]}, 1]\n',
    ],
)
def test_other_messages_are_the_same_bytes_both_ways(wires, sent):
    wires.client(request(1, "tools/list"))  # so that the server's messages are looked at
    wires.relay.from_client(sent)
    wires.relay.from_server(sent)
    assert wires.to_client == wires.to_server == [sent]


def test_a_listing_changes_only_names_and_input_schemas(wires):
    fields = {
        "title": "T",
        "annotations": {"destructiveHint": True},
        "outputSchema": obj(**{"a b": {"$ref": "#"}}),
        "icons": [{"src": "data:,"}],
        "execution": {"taskSupport": "optional"},
        "_meta": {"ui": None},
        "x-later": 1,
    }
    rest = {"nextCursor": "", "ttlMs": 5, "_meta": {"a": 1}}
    wires.client(request(1, "tools/list"))
    [got], _ = wires.server(answer(1, tools=[mcp_tool("a.b", **fields)], **rest))
    assert got == answer(1, tools=[mcp_tool("a_b", **fields)], **rest)


def test_an_error_in_place_of_a_list_passes(wires):
    wires.client(request(1, "tools/list", cursor="bad"))
    error = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "Bad cursor"}}
    assert wires.server(error) == ([error], [])


def test_a_call_is_restored_and_keeps_its_other_parameters(wires):
    [tool] = wires.list(mcp_tool("a.b", obj(**{"page[size]": INTEGER})))
    [key] = tool["inputSchema"]["properties"]
    rest = {"_meta": {"progressToken": 1}, "requestState": "s"}
    assert key != "page[size]"
    got = wires.client(call("a_b", {key: 2**70}, **rest))
    assert got == ([], [call("a.b", {"page[size]": 2**70}, **rest)])


@pytest.mark.parametrize(
    "params", [b'"name":"count", "arguments":{"\\u006e": 1}', b'"name":"none"']
)
def test_a_call_that_needs_no_change_is_the_same_bytes(wires, params):
    wires.list(COUNT, mcp_tool("none"))
    wires.relay.from_client(sent := b'{"id":1,"method":"tools/call","params":{%s}}\n' % params)
    assert wires.to_server == [sent]


@pytest.mark.parametrize("arguments", [{"n": 0}, {}, None, [], {"n": 1, "m": 2}])
def test_with_validate_an_invalid_call_gets_feedback_and_goes_no_further(arguments):
    wires = Wires(validate=True)
    wires.list(COUNT)
    [got], [] = wires.client(call("count", arguments))
    assert got["id"] == 7 and got["result"]["isError"] is True
    assert "count" in got["result"]["content"][0]["text"]


def test_with_validate_an_invalid_task_is_an_error():
    wires = Wires(validate=True)
    wires.list(COUNT)
    [got], [] = wires.client(call("count", {"n": 0}, task={}))
    assert got["error"]["code"] == -32602 and "at least 1" in got["error"]["message"]


@pytest.mark.parametrize(
    "sent",
    [
        b'{"id":1,"method":"tools/call","params":{"name":"count","arguments":{"n":0,"n":1}}}',
        b'{"id":1,"method":"tools/call","params":{"name":"other","name":"count"}}',
        b'{"id":1,"method":"tools/call","params":{"name":"count","arguments":{"n":0},}}',
        b'{"id":1,"method":"tools/call","params":{"name":["count"]}}',
        b'{"id":1,"method":"tools/call","params":[]}',
        b'{"id":1,"method":"tools/call","params":{"name":"count","arguments":' + b"[" * 5000,
    ],
    ids=range(6),
)
def test_a_malformed_call_never_reaches_the_server(wires, sent):
    wires.list(COUNT)
    [got], [] = wires.client(sent)
    assert "error" in got


def test_each_call_in_a_batch_is_checked():
    wires = Wires(validate=True)
    wires.list(COUNT)
    good, ping = call("count", {"n": 1}, 1), request(3, "ping")
    [refused], passed = wires.client([good, call("count", {"n": 0}, 2), ping])
    assert (refused["id"], passed) == (2, [good, ping])


def test_a_bad_tool_costs_only_itself_and_is_reported_once(wires):
    tools = [
        mcp_tool("odd", obj(a={"type": "file"})),
        mcp_tool("endless", obj(a={"type": "number", "maximum": float("inf")})),
        {"name": "bare"},
        {"inputSchema": {}},
        "tools.json",
        COUNT,
        mcp_tool("count"),
    ]
    for _ in range(2):
        assert wires.list(*tools) == [COUNT]
    assert len(wires.warnings) == 6
    assert sum('left out "odd": ' in each for each in wires.warnings) == 1


def test_a_long_list_is_the_clients_to_shorten(wires):
    assert len(wires.list(*(mcp_tool(f"t{n}") for n in range(130)))) == 130


def test_names_stay_apart_across_pages_and_changes(wires):
    first = wires.list(mcp_tool("a.b"), mcp_tool("c.d"), mcp_tool("c_d"))
    second = wires.list(mcp_tool("a_b"), mcp_tool("a.b"), cursor="2")
    assert [tool["name"] for tool in first + second] == ["a_b", "c_d_2", "c_d", "a_b_2"]
    assert [wires.forwarded(t["name"], {})[0] for t in first + second] == [
        "a.b",
        "c.d",
        "c_d",
        "a_b",
    ]
    wires.server(CHANGED)
    assert [tool["name"] for tool in wires.list(mcp_tool("a_b"))] == ["a_b_2"]


def test_names_leave_room_for_the_clients_prefix():
    wires, name = Wires(["bedrock"], "mcp__github__"), "x" * 60
    short, cut = wires.list(COUNT, mcp_tool(name))
    assert (short, len(cut["name"])) == (COUNT, 64 - len("mcp__github__"))
    assert wires.forwarded(cut["name"], {}) == (name, {})
    with pytest.raises(UsageError, match="--name-prefix"):
        Wires(prefix="a b")


def test_a_call_before_any_listing_waits_for_ours():
    wires = Wires(validate=True)
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    [], [asked] = wires.client(call("a_b", {}, _meta=meta | {"progressToken": 1}))
    assert (asked["method"], asked["params"]) == ("tools/list", {"_meta": meta})
    assert wires.client(call("cuont", {}, 8)) == ([], [])
    [], [asked] = wires.server(answer(asked["id"], tools=[COUNT], nextCursor=""))
    assert asked["params"]["cursor"] == ""
    [unknown], [sent] = wires.server(answer(asked["id"], tools=[mcp_tool("a.b")]))
    assert (sent["id"], sent["params"]["name"]) == (7, "a.b")
    assert unknown["id"] == 8 and "Did you mean count?" in unknown["error"]["message"]


def test_after_a_change_calls_meet_the_new_schema(wires):
    wires.list(COUNT)
    assert wires.server(CHANGED) == ([CHANGED], [])
    [], [asked] = wires.client(sent := call("count", {"n": "many"}))
    assert wires.server(answer(asked["id"], tools=[mcp_tool("count", obj(n=STRING))])) == (
        [],
        [sent],
    )


def test_a_waiting_call_that_is_cancelled_never_runs(wires):
    [], [asked] = wires.client(call("count", {"n": 1}))
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 7}}
    assert wires.client(cancel) == wires.server(answer(asked["id"], tools=[COUNT])) == ([], [])


def test_no_call_runs_if_the_server_will_not_list(wires):
    [], [asked] = wires.client(call("count", {"n": 1}))
    [got], [] = wires.server({"id": asked["id"], "error": {"code": -1, "message": "Log in"}})
    assert got["id"] == 7 and got["error"]["message"].endswith("Log in")


def test_a_list_past_a_limit_on_the_request_is_whole_and_gets_one_warning():
    wires, tools = Wires(["openai"]), [mcp_tool(f"t{n}") for n in range(130)]
    assert len(wires.list(*tools[:128])) == 128 and not wires.warnings
    wires.client(request(1, "tools/list"))
    wires.server(answer(1, tools=tools[:129], nextCursor="more"))
    for _ in range(2):
        assert len(wires.list(tools[129], cursor="more")) == 1
    [warning] = wires.warnings
    assert warning.startswith("openai refuses 130 tools; choose fewer with --include")


def test_a_server_that_ends_its_list_with_an_empty_cursor():
    wires = Wires()
    _, [asked] = wires.client(call("count", {"n": 1}))
    for _ in range(2):
        _, [asked] = wires.server(answer(asked["id"], tools=[COUNT], nextCursor=""))
    assert asked == call("count", {"n": 1}) and not wires.warnings


def refusal(id=7):
    return answer(id, content=[{"type": "text", "text": "No."}], isError=True)


@pytest.mark.parametrize("arguments", [{"n": 0}, {}, [], {"n": 1, "wait_for_previous": True}])
def test_the_server_judges_an_invalid_call(wires, arguments):
    wires.list(COUNT)
    wires.relay.from_client(sent := line(call("count", arguments)))
    wires.relay.from_server(result := b'{"id":7, "result":{"content":[], "n":1.50}}\n')
    assert (wires.to_server, wires.to_client) == ([sent], [result])


def test_our_feedback_follows_the_servers_refusal(wires):
    wires.list(COUNT)
    for id in (7, "7", 8):
        wires.client(call("count", {"n": 0 if id != "7" else 1}, id))
    assert wires.server(refusal("7")) == ([refusal("7")], [])
    [got], _ = wires.server(refusal())
    theirs, ours = (block["text"] for block in got["result"]["content"])
    assert theirs == "No." and "n: expected at least 1" in ours and "not run" not in ours
    [got], _ = wires.server({"id": 8, "error": {"code": -32602, "message": "No.", "data": 1}})
    assert got["error"] == {"code": -32602, "message": f"No.\n\n{ours}", "data": 1}


@pytest.mark.parametrize(
    ("sent", "forwarded"),
    [
        ({"n": "5", "wait": "1"}, {"n": 5, "wait": "1"}),
        ('{"n": 5}', {"n": 5}),
        ({"n": "0"}, {"n": "0"}),
        ({"count": {"n": 5}}, {"count": {"n": 5}}),
    ],
)
def test_json_text_is_read_only_where_that_makes_the_call_valid(wires, sent, forwarded):
    wires.list(COUNT)
    assert wires.forwarded("count", sent) == ("count", forwarded)


def test_only_a_call_that_cannot_be_restored_is_refused():
    wires = Wires(["openai-strict"])
    wires.list(
        mcp_tool("tag", obj(["tags"], tags={"type": "object", "additionalProperties": STRING}))
    )
    entry = {"key": "a", "value": 1}
    assert wires.forwarded("tag", {"tags": [entry], "x": 1})[1] == {"tags": {"a": 1}, "x": 1}
    [got], [] = wires.client(call("tag", {"tags": [entry, entry | {"value": 2}]}))
    assert got["result"]["isError"] and "was not run" in got["result"]["content"][0]["text"]


@pytest.mark.parametrize("target", ["openai-strict", "anthropic-strict", "llama-cpp", "xai"])
def test_a_schema_that_says_nothing_is_not_closed(target):
    wires, read = Wires([target]), {"type": "object", "properties": {}, "title": "Arguments"}
    unknown, empty = (t["inputSchema"] for t in wires.list(mcp_tool("a"), mcp_tool("b", read)))
    assert unknown["properties"] or unknown["additionalProperties"] is True
    assert (empty["properties"], empty["additionalProperties"]) == ({}, False)
    sent = {name: [{"key": "id", "value": "1"}] for name in unknown["properties"]} or {"id": 1}
    assert wires.forwarded("a", sent) == ("a", {"id": 1}) and wires.forwarded("a", {}) == ("a", {})


def test_with_validate_a_schema_that_says_nothing_takes_any_key():
    wires, read = Wires(validate=True), {"type": "object", "properties": {}, "title": "Arguments"}
    wires.list(mcp_tool("a", {"type": "object", "properties": {}}), mcp_tool("b", read))
    assert wires.forwarded("a", {"id": 1}) == ("a", {"id": 1})
    [refusal], [] = wires.client(call("b", {"id": 1}))
    assert refusal["result"]["isError"] is True


def test_a_tool_that_cannot_be_converted_is_listed_unless_a_target_would_refuse_it():
    tool = mcp_tool("a.b", obj(a={"$ref": "https://example.com/a.json"}))
    wires = Wires(["anthropic"])
    assert wires.list(tool) == [tool | {"name": "a_b"}] and "as written" in wires.warnings[0]
    assert wires.forwarded("a_b", {"a": "1"}) == ("a.b", {"a": "1"})
    wires = Wires(["openai-strict"])
    assert wires.list(tool) == [] and "openai-strict refuses" in wires.warnings[0]
    assert after_our_listing(wires, "a.b", tool)[1] == []


def after_our_listing(wires, name, *tools):
    [], [asked] = wires.client(call(name, {"n": "1"}))
    return wires.server(answer(asked["id"], tools=tools))


@pytest.mark.parametrize("name", ["hidden", "a.b", "cuont"])
def test_the_server_judges_a_name_that_we_do_not_show(wires, name):
    assert after_our_listing(wires, name, COUNT, mcp_tool("a.b")) == ([], [call(name, {"n": "1"})])
    [got], _ = wires.server(refusal())
    assert ("Did you mean count?" in str(got)) == (name == "cuont")


def test_the_name_of_a_tool_that_has_gone_reaches_no_other(wires):
    wires.list(mcp_tool("a.b"))
    wires.server(CHANGED)
    [got], [] = after_our_listing(wires, "a_b", mcp_tool("a_b"))
    assert got["error"]["code"] == -32602


@pytest.mark.parametrize("name", ["git.push", "git_push", "count", "GIT.PUSH"])
def test_a_tool_that_is_left_out_cannot_be_called(name):
    wires = Wires(include=("git.*", "svn.*"), exclude=("*push",))
    tools = [COUNT, mcp_tool("git.log"), mcp_tool("git.push")]
    assert [tool["name"] for tool in wires.list(*tools)] == ["git_log"]
    assert wires.warnings == ['none of the server\'s tools matches "svn.*"']
    [got], [] = after_our_listing(wires, name, *tools)
    assert got["error"]["code"] == -32602


def test_an_output_schema_in_an_older_draft_is_restated(wires):
    output = obj(a=STRING) | {"$schema": "http://json-schema.org/draft-07/schema#"}
    [tool] = wires.list(mcp_tool("a", outputSchema=output))
    latest = "https://json-schema.org/draft/2020-12/schema"
    assert tool["outputSchema"] == output | {"$schema": latest}


def test_ids_that_differ_only_in_type_are_different_requests(wires):
    for id in (5, "5", 6):
        wires.client(request(id, "tools/list"))
    for id in ("5", 5, "6"):  # some servers answer 6 as "6"
        [got], _ = wires.server(answer(id, tools=[mcp_tool("a.b")]))
        assert got == answer(id, tools=[mcp_tool("a_b")])


ODD = [rb'"cut \ud83d"', b"1e999", b"0.10000000000000000001", b"-1E-999"]


@pytest.mark.parametrize("odd", ODD)
def test_what_we_edit_keeps_every_number_and_half_surrogate(odd):
    def both_ways(relay, sent, message):
        relay(line(message).replace(b'"ODD"', odd))
        assert sent.pop().count(odd) == json.dumps(message).count("ODD")

    wires = Wires(["openai-strict"])
    schema = obj(["a"], a={"type": ["string", "number"], "title": "A"}, b=INTEGER, c=INTEGER)
    tools = [mcp_tool("a.b", schema, _meta={"a": "ODD"}, outputSchema=obj(a={"const": "ODD"}))]
    wires.client(request(1, "tools/list"))
    both_ways(wires.relay.from_server, wires.to_client, answer(1, tools=tools, x="ODD"))
    sent = call("a_b", {"a": "ODD", "b": None, "c": 0.5}, _meta={"x": "ODD"})
    both_ways(wires.relay.from_client, wires.to_server, sent)
    both_ways(wires.relay.from_server, wires.to_client, refusal() | {"x": "ODD"})


def test_half_a_surrogate_pair_in_a_description_costs_no_tool(wires):
    tool = mcp_tool("a", obj(a=STRING | {"description": "\ud83d"})) | {"description": "A \ud83d"}
    assert wires.list(tool) == [tool] and not wires.warnings


@pytest.mark.parametrize(("at_url", "stateless"), [(True, True), (True, False), (False, True)])
def test_an_invalid_header_costs_its_tool_where_headers_are_sent(at_url, stateless):
    wires = Wires(at_url=at_url)
    tools = [mcp_tool(name, obj(a=STRING | {"x-mcp-header": name})) for name in ("A", "B C")]
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"} if stateless else {}
    is_sent = at_url and stateless
    assert len(wires.list(*tools, _meta=meta)) == (1 if is_sent else 2)
    assert ('left out "B C"' in str(wires.warnings)) == is_sent
