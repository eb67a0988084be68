"""`schemalint validate --statistics`."""

import json

import pytest

from tests.support import INTEGER, obj, tool

CALLS = [
    ("add", {"n": 1}),
    ("add", {"n": "2"}),
    ("add", {"n": 99}),
    ("add", {"n": 99, "secret-key": 1}),
    ("read", {}),
    ("made_up", {}),
    ("also_made_up", {}),
]


@pytest.fixture
def statistics(write, cli):
    write("tools.json", [tool(obj(n=INTEGER | {"maximum": 9}), "add"), tool(obj(), "read")])

    def run(calls, *options):
        write(
            "log.jsonl", "".join(f"{json.dumps({'name': n, 'arguments': a})}\n" for n, a in calls)
        )
        return cli("validate", "tools.json", "log.jsonl", "--statistics", *options)

    return run


def test_rates_are_shares_of_each_tools_calls(statistics):
    done = statistics(CALLS)
    assert done.exit_code == 1
    assert done.stdout == (
        "    calls  repaired    failed    rate  tool and cause\n"
        "        4         1         2   50.0%  add\n"
        "                            2   50.0%    maximum\n"
        "                            1   25.0%    unknown-key\n"
        "        2         0         2  100.0%  (other)\n"
        "                            2  100.0%    unknown-tool\n"
        "        1         0         0    0.0%  read\n"
        "\n"
        "Checked 7 calls: 2 valid, 1 repaired, 4 invalid, 0 unreadable.\n"
    )


def test_as_json(statistics):
    report = json.loads(statistics(CALLS[:3], "--format", "json").stdout)
    causes = [{"cause": "maximum", "count": 1, "rate": 1 / 3}]
    row = {"tool": "add", "calls": 3, "repaired": 1, "failed": 1, "rate": 1 / 3, "causes": causes}
    assert report["statistics"] == [row] and report["summary"]["calls"] == 3


def test_the_exit_status_is_as_without_it(statistics):
    assert [statistics(calls).exit_code for calls in (CALLS[:2], [])] == [0, 2]
