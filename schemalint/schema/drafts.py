"""Which draft a schema is written in."""

from typing import Any

LATEST = 2020
URIS = {
    4: "http://json-schema.org/draft-04/schema#",
    6: "http://json-schema.org/draft-06/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
_MARKS = {"draft-07": 7, "draft-04": 4, "draft-03": 4, "draft-06": 6, "2019-09": 2019}
# A draft ignores the keywords that came after it.
_INTRODUCED = {
    6: "const contains propertyNames",
    7: "if then else",
    2019: """dependentRequired dependentSchemas minContains maxContains unevaluatedItems
          unevaluatedProperties contentSchema $recursiveRef""",
    2020: "prefixItems $dynamicRef",
}
IGNORED_IN = {
    draft: frozenset(
        word for since, text in _INTRODUCED.items() if since > draft for word in text.split()
    )
    for draft in URIS
}


def draft_of(schema: Any, default: int = LATEST) -> int:
    declared = schema.get("$schema") if type(schema) is dict else None
    if type(declared) is not str:
        return default
    for mark, draft in _MARKS.items():
        if mark in declared:
            return draft
    return LATEST
