"""Tells which library wrote a schema, so that help can say what to write there."""

import msgspec

from schemalint.jsondata import Json, section

_ZOD_DRAFTS = (
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2020-12/schema",
)
# Zod writes "$schema" and none of these. Others who write "$schema" tend to add one of them.
_NOT_FROM_ZOD = frozenset({"title", "$id", "id", "$comment", "name"})


class Hints(msgspec.Struct, frozen=True):
    """What to write instead, in each library. The tests try each one on the real library."""

    zod: str | None = None
    pydantic: str | None = None

    def added_to(self, help: str, generator: str) -> str:
        hint = self.zod if generator == "Zod" else self.pydantic
        return f"{help} (in {generator}, {hint})" if hint else help


def generator_of(root: Json) -> str:
    """The library that wrote a schema: "Zod", "Pydantic", or "" if nothing shows it."""
    if "$schema" in root:
        return "Zod" if root["$schema"] in _ZOD_DRAFTS and _NOT_FROM_ZOD.isdisjoint(root) else ""
    return "Pydantic" if _has_pydantic_titles(root) else ""


def _has_pydantic_titles(root: Json) -> bool:
    """Pydantic titles the field "user_id" as "User Id", and a definition with its own name."""
    for key, field in section(root, "properties").items():
        if type(field) is not dict:
            continue
        if field.get("title") == key.title().replace("_", " ").strip():
            return True
        if "type" in field and "title" not in field:
            return False
    for name, definition in section(root, "$defs").items():
        return section(definition).get("title") == name  # the first one is enough
    return False
