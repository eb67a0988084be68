"""How conversions come out: python benchmarks/quality.py [FOLDER]"""

import json
import statistics
import sys

from inputs import load_tools
from llguidance import LLMatcher

import schemalint
from schemalint.targets import target_names

TOOLS = load_tools(sys.argv[1] if sys.argv[1:] else None)


def decoder_refuses(schema):
    return bool(LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(schema)))


def schema_in(entry):
    fields = entry.get("functionDeclarations", [entry])[0]
    fields = fields.get("function") or fields.get("toolSpec") or fields
    schema = next(value for key, value in fields.items() if key.startswith(("param", "input")))
    return schema["json"] if "toolSpec" in entry else schema


def size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False))


print(f"{'target':22}{'converted':>10}{'strict':>8}{'lossless':>10}{'median growth':>15}")
for target in target_names():
    made = [(t, s) for t in TOOLS if (s := schemalint.Toolset(t, target, on_error="skip")).tools]
    growth = [size(schema_in(toolset.tools[0])) / size(t["inputSchema"]) - 1 for t, toolset in made]
    kinds = [{change.kind for change in toolset.changes} for _, toolset in made]
    strict = sum("not-strict" not in own for own in kinds) if "strict" in target else ""
    lossless = sum(own.isdisjoint(("not-strict", "checked-locally")) for own in kinds)
    print(f"{target:22}{len(made):10}{strict:>8}{lossless:10}{statistics.median(growth):+15.0%}")

agreed = accepted = converted = 0
for tool in TOOLS:
    ours = any(finding.severity == "error" for finding in schemalint.lint(tool, "llguidance"))
    agreed += ours == decoder_refuses(tool["inputSchema"])
    for entry in schemalint.Toolset(tool, "llguidance", on_error="skip").tools:
        converted += 1
        accepted += not decoder_refuses(schema_in(entry))
print(
    f"llguidance agrees on {agreed} of {len(TOOLS)}, and takes {accepted} of {converted} converted"
)
