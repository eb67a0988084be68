"""Tells which library wrote a schema, so that help can say what to write there."""

import msgspec

from schemalint.jsondata import Json, section

_ZOD_DRAFTS = (
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2020-12/schema",
)
# People and other libraries that name a draft tend to write these in the root. Zod does not.
_NOT_FROM_ZOD = frozenset({"title", "$id", "id", "$comment", "name"})


class Hints(msgspec.Struct, frozen=True):
    """What to write instead, by generator. The tests try each one on the real library."""

    zod: str | None = None
    pydantic: str | None = None

    def added_to(self, help: str, generator: str) -> str:
        hint = self.zod if generator == "Zod" else self.pydantic
        return f"{help} (in {generator}, {hint})" if hint else help


def generator_of(root: Json) -> str:
    """ "Zod" or "Pydantic", or "" where the schema does not show it."""
    if "$schema" in root:
        return "Zod" if root["$schema"] in _ZOD_DRAFTS and _NOT_FROM_ZOD.isdisjoint(root) else ""
    # Pydantic titles a field with its key in title case, and a definition with its name.
    for key, field in section(root, "properties").items():
        if type(field) is dict and "title" in field:
            if field["title"] == key.title().replace("_", " ").strip():
                return "Pydantic"
        elif type(field) is dict and "type" in field:
            return ""  # it would have had a title
    for name, held in section(root, "$defs").items():
        return "Pydantic" if section(held).get("title") == name else ""
    return ""
