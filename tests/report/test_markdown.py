import html
import random
import re

import pytest
from markdown_it import MarkdownIt

from schemalint.report import markdown
from tests.support import STRING, obj, tool

render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
PIECES = [*"\\`*_{}[]()<>#+-=.!|~&$@:; a1é", "    ", "<b>", "&amp;", "http://a.b", "1. ", "__"]


def test_any_text_stays_text():
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 6))).lstrip(":") + "z"
        for written in (markdown.escape(text), markdown.code(text)):
            in_table = render("".join(markdown.table(["h"], [[written]])))
            shown = [
                re.fullmatch(r"<p>(.*)</p>\n", render(written))[1],
                re.fullmatch(r"<ul>\n<li>(.*)</li>\n</ul>\n", render(f"- {written}"))[1],
                re.search(r"<td>(.*)</td>", in_table)[1],
            ]
            for each in (re.sub("^<code>|</code>$", "", each) for each in shown):
                assert "<" not in each, text
                assert html.unescape(each).strip() == markdown.printable(text).strip()


def test_no_address_is_left_for_github_to_link():
    assert not re.search(r"://|www\.|@", markdown.escape("https://a.b www.a.b a@b.c"))


def test_check(write, cli):
    write("a.json", [tool(obj(a=STRING), f"t{n}") for n in range(12)])
    write("b.json", "{")
    done = cli("check", "a.json", "-t", "openai-strict", "--format", "markdown")
    assert done.exit_code == 1 and done.stdout.startswith("### schemalint: failed\n")
    assert "| `openai-strict` | 24 | 0 | 0 |" in done.stdout
    assert "#### Error: `open-object`" in done.stdout and "- `a.json:5:5` (t0)\n" in done.stdout
    assert "- and 2 more\n" in done.stdout and "let `schemalint convert` do it" in done.stdout
    assert "passed" in cli("check", "a.json", "-t", "openai", "--format", "markdown").stdout
    done = cli("check", "a.json", "b.json", "-t", "openai", "--format", "markdown")
    assert done.exit_code == 2 and "passed" not in done.stdout and "not valid JSON" in done.stdout


@pytest.mark.parametrize("command", ["check", "compat"])
def test_a_tools_text_makes_no_markup(write, cli, command):
    name = "<img src=x>`[a](b)`\n# ![c](d)"
    write("a.json", tool(obj(**{name: {"$ref": name}}), name))
    shown = render(cli(command, "-t", "openai-strict", "--format", "markdown").stdout)
    assert "&lt;img src=x&gt;" in shown and not re.search("<(img|a|h1)", shown)
