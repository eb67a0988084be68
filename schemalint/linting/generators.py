"""Tells which library wrote a schema, so that help can say what to write there."""

from typing import NamedTuple

from schemalint.jsondata import Json, section

_ZOD_DRAFTS = (
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2020-12/schema",
)
# All that Zod writes in a root. Other libraries and people add a title or an identifier.
_ZOD_ROOT = frozenset(
    """$schema type properties required additionalProperties propertyNames description anyOf
    oneOf allOf items definitions $defs""".split()  # noqa: SIM905
)


class Hints(NamedTuple):
    """What to write instead, by generator. The tests try each one on the real library."""

    zod: str | None = None
    pydantic: str | None = None

    def for_schema(self, root: Json) -> str | None:
        if "$schema" in root:
            return f"in Zod, {self.zod}" if self.zod and _is_zod(root) else None
        return f"in Pydantic, {self.pydantic}" if self.pydantic and _is_pydantic(root) else None


def _is_zod(root: Json) -> bool:
    return root["$schema"] in _ZOD_DRAFTS and _ZOD_ROOT.issuperset(root)


def _is_pydantic(root: Json) -> bool:
    """Pydantic gives a field its key as a title, in title case, and a definition its name."""
    for key, field in section(root, "properties").items():
        if type(field) is dict and field.get("title") == key.title().replace("_", " ").strip():
            return True
    return "$defs" in root and any(
        section(held).get("title") == name for name, held in section(root, "$defs").items()
    )
