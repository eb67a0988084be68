import json

from schemalint.commands.workers import WORTH_SPREADING
from tests.support import obj, schemalint_process, tool


def test_many_files_give_the_same_report_as_a_few(write):
    last = WORTH_SPREADING + 10
    for n in range(last):
        write(f"{n:04}.json", tool(obj(), f"t{n}"))
    write("0500.json", "{")
    write("shared.json", {"type": "array"})
    write("0001.json", tool(obj(a={"$ref": "shared.json"}), "t1"))
    write("z.json", tool(obj(a={"$ref": "shared.json"}), "t0"))
    report = json.loads(schemalint_process("check", "-t", "mcp", "--format", "json").stdout)
    assert [(f["file"], f["rule"]) for f in report["findings"]] == [
        ("0001.json", "file-reference"),
        ("shared.json", "array-without-items"),
        ("z.json", "file-reference"),
        ("z.json", "shared-name"),
    ]
    assert report["unreadable"][0]["file"] == "0500.json" and report["summary"]["files"] == last
