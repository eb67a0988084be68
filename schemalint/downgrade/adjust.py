"""Adjusts a schema for a target that takes most of JSON Schema. Values keep their shape."""

from typing import Any

from schemalint.downgrade.codec import Part
from schemalint.downgrade.objects import Fields
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.unions import join_strings
from schemalint.jsondata import Json, section
from schemalint.schema import graph
from schemalint.schema.draft2020 import ROOT, Draft2020, name_in
from schemalint.schema.keywords import HOLD_SCHEMAS, UNIONS, types_of
from schemalint.schema.merge import MAYBE, merge, schema_for_key, without
from schemalint.schema.references import Schema
from schemalint.schema.values import all_disjoint, as_object
from schemalint.schema.walk import map_held
from schemalint.text import quoted

# Under these, a subschema that accepts more can make the whole accept less.
_NEGATING = ("not", "if", "contains", "oneOf")
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


def drop_mapping(node: Json) -> None:
    """An OpenAPI discriminator's mapping names definitions, which inlining takes away."""
    if "mapping" in section(node, "discriminator"):
        node["discriminator"] = without(node["discriminator"], "mapping")


class Adjuster(Rewriter):
    def __init__(self, modern: Draft2020, policy: Policy, inline: bool, wary: bool = False) -> None:
        super().__init__(modern, policy)
        self.inline = inline
        self.wary = wary  # take every kept reference to lead to something loosened
        self._wanted: list[str] = []
        self._made_from: dict[int, str] = {}  # the pointer that each shown node came from
        self._avoids = policy.avoids

    def run(self, root: Json) -> Part:
        shown = self.definitions[ROOT] = self._visit(root, "")
        for name in self._wanted:
            self.definitions[name] = self._visit(self.modern.definitions[name], "")
        if "properties" not in shown and self._avoids("root-without-properties"):
            shown["properties"] = {}
            self.note("", "equivalent", 'added an empty "properties"')
        if self.modern.recursive and self._avoids("endless-recursion"):
            self._open_loops()
        return Part(shown, self._rename_keys(shown))

    def _visit(self, node: Any, at: str) -> Any:
        if type(node) is not dict:
            return node
        at = self.origins.get(id(node), at)
        while "$ref" in node and self.inline and name_in(node["$ref"]) not in self.modern.recursive:
            self.note(at, "equivalent", "inlined the reference")
            node = merge(without(node, "$ref"), self.follow(node))
            if node is False:
                return {"not": {}} if not self.policy.drops("not") else False
        out, before = dict(node), self.loosened
        out.pop(MAYBE, None)
        if "discriminator" in out and self.inline:
            drop_mapping(out)
        if "$ref" in node:
            self._want(name_in(node["$ref"]))
        if not HOLD_SCHEMAS.isdisjoint(node):
            self._visit_children(node, out, at)
        if "required" in out:
            self._declare_required(out, at)
        if "items" not in out and "array" in types_of(out) and self._avoids("array-without-items"):
            out["items"] = {}
            self.note(at, "equivalent", 'added "items"')
            self.loosened += "unevaluatedItems" in self.modern.schema.keywords
        self.sift(out, at)
        if self.loosened > before and any(key in out for key in _UNEVALUATED):
            self.tell(out, _UNEVALUATED, at)
        self._made_from[id(out)] = at
        return out

    def _want(self, name: str) -> None:
        self.loosened += self.wary
        if name != ROOT and name not in self.definitions:
            self.definitions[name] = None
            self._wanted.append(name)

    def _visit_children(self, node: Json, out: Json, at: str) -> None:
        unsafe = []
        for keyword, held in node.items():
            if keyword not in HOLD_SCHEMAS or (keyword != "oneOf" and self.policy.drops(keyword)):
                continue
            if keyword in UNIONS and self._avoids("split-enum"):
                held = self._joined(held, out, keyword, at)
            before = self.loosened
            out[keyword] = map_held(keyword, held, lambda child: self._visit(child, at))
            if self.loosened > before and keyword in _NEGATING:
                unsafe.append(keyword)
        if "properties" in out and self._avoids("boolean-schema", "properties"):
            self._spell_booleans(out, at)
        if "oneOf" in unsafe or ("oneOf" in out and self.policy.drops("oneOf")):
            self._as_any_of(
                out, "oneOf" not in unsafe and all_disjoint(node["oneOf"], self.follow), at
            )
        if unsafe := [keyword for keyword in unsafe if keyword != "oneOf"]:
            out |= {keyword: node[keyword] for keyword in unsafe}
            self.tell(out, unsafe, at)

    def _joined(self, branches: list[Any], out: Json, keyword: str, at: str) -> list[Any]:
        joined, meanings = join_strings(branches)
        if joined is branches or (keyword == "oneOf" and not all_disjoint(branches, self.follow)):
            return branches
        self.note(at, "equivalent", "joined the constant branches in one enum")
        if meanings:
            self.say(out, *meanings)
        return joined

    def _as_any_of(self, out: Json, same_meaning: bool, at: str) -> None:
        if "anyOf" in out:
            out["allOf"] = [*out.get("allOf", ()), {"anyOf": out.pop("oneOf")}]
        else:
            out["anyOf"] = out.pop("oneOf")
        self.note_any_of(out, same_meaning, at)

    def _spell_booleans(self, out: Json, at: str) -> None:
        for name, child in out["properties"].items():
            if type(child) is bool:
                out["properties"][name] = as_object(child)
                self.note(at, "equivalent", f"wrote the schema of {quoted([name])} as an object")

    def _declare_required(self, out: Json, at: str) -> None:
        declared = out.get("properties", {})
        missing = [name for name in out["required"] if name not in declared]
        if missing and self._avoids("undeclared-required", "nowhere"):
            added = {name: schema_for_key(out, name) for name in missing}
            out["properties"] = declared | {n: {} if s is True else s for n, s in added.items()}
            self.note(at, "equivalent", f"declared {quoted(missing)}, which it requires")
            self.loosened += "unevaluatedProperties" in self.modern.schema.keywords

    def _open_loops(self) -> None:
        """Gives each loop of references a step that can be left out."""
        root = self.definitions[ROOT]
        whole = root | {"$defs": without(self.definitions, ROOT)}
        loops = graph.Graph(Schema(whole), graph.unavoidable)
        for node, _, _ in loops.schema.nodes:
            declared, required = node.get("properties", {}), node.get("required", ())
            looping = [name for name in required if loops.together(node, declared.get(name))]
            if looping:
                at, own = self._made_from.get(id(node), ""), root if node is whole else node
                own["required"] = node["required"] = [
                    name for name in required if name not in looping
                ]
                self.say(own, f"Always give {quoted(looping)}.")
                self.note(at, "checked-locally", f"made {quoted(looping)} optional to end a loop")
        for knot in graph.Graph(Schema(whole), graph.unavoidable).cycles():
            for node in (reference.node for reference in knot):
                self.say(node, f"This is {self.describer.sketch({'$ref': node.pop('$ref')})}.")
                at = self._made_from.get(id(node), "")
                self.note(at, "checked-locally", "dropped the reference to end a loop")

    def _rename_keys(self, root: Json) -> Fields | None:
        renamed = self.new_keys(root.get("properties", ()), "root", "")
        if not renamed:
            return None
        fields = Fields()
        fields.sent_as = {name: renamed.get(name, name) for name in root["properties"]}
        fields.renamed = {new: old for old, new in renamed.items()}
        root["properties"] = {
            fields.sent_as[name]: self.renamed_property(shown, name) if name in renamed else shown
            for name, shown in root["properties"].items()
        }
        if "required" in root:
            root["required"] = [renamed.get(name, name) for name in root["required"]]
        if "dependentRequired" in root:
            root["dependentRequired"] = {
                renamed.get(name, name): [renamed.get(other, other) for other in needed]
                for name, needed in root["dependentRequired"].items()
            }
        return fields
