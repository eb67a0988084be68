"""Helpers that the tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import schemalint

ROOT = Path(__file__).parent.parent
STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def cases(name):
    lines = (ROOT / "tests/data" / name).read_text(encoding="utf-8").splitlines()
    return {case["id"]: case for case in map(json.loads, lines)}


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def closed(**properties):
    return obj(properties, **properties) | {"additionalProperties": False}


def tool(schema, name="act"):
    return {"name": name, "description": "Acts.", "input_schema": schema}


def errors(tools, target):
    findings = schemalint.lint(tools, target)
    return [(f.rule, f.pointer) for f in findings if f.severity == "error"]


def sent(toolset, index=0):
    """A tool's name, schema and strict flag, out of any envelope."""
    entries = toolset.tools[0].get("functionDeclarations", toolset.tools)
    fields = entries[index].get("function") or entries[index].get("toolSpec") or entries[index]
    keys = ("parameters", "parametersJsonSchema", "input_schema", "inputSchema")
    schema = next(fields[key] for key in keys if key in fields)
    schema = schema["json"] if "toolSpec" in entries[index] else schema
    return fields["name"], schema, bool(fields.get("strict"))


def as_json_schema(node):
    """A shown schema, with the OpenAPI dialect's types and `nullable` respelt."""
    if type(node) is not dict or not (str(node.get("type")).isupper() or "anyOf" in node):
        return node
    out = {key: value for key, value in node.items() if key != "nullable"}
    if type(out.get("type")) is str:
        out["type"] = out["type"].lower()
    for key in {"items", "additionalProperties"} & out.keys():
        out[key] = as_json_schema(out[key])
    if "anyOf" in out:
        out["anyOf"] = [as_json_schema(branch) for branch in out["anyOf"]]
    if "properties" in out:
        out["properties"] = {key: as_json_schema(child) for key, child in out["properties"].items()}
    return {"anyOf": [out, NULL]} if node.get("nullable") else out


def schemalint_process(*arguments, **options):
    """Runs the command line in a process of its own."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-m", "schemalint", *arguments]
    return subprocess.run(command, env=environment, text=True, check=False, **options)
