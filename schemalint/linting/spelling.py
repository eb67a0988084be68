"""The keywords that people write, and those that they meant."""

from functools import lru_cache

from schemalint.schema.keywords import OPENAPI_SPELLINGS, STANDARD, words
from schemalint.text import nearest

_KNOWN = STANDARD | words("example nullable discriminator propertyOrdering optional strict name")
# The values that a rule about keywords knows.
KEYWORDS = _KNOWN | frozenset(OPENAPI_SPELLINGS)


@lru_cache(maxsize=1024)
def meant_keyword(keyword: str) -> str | None:
    """The standard keyword that an unknown one is a misspelling of."""
    if keyword in _KNOWN or keyword.startswith(("x-", "_")):
        return None
    short = {"min": "minimum", "max": "maximum", "desc": "description", "regex": "pattern"}
    return short.get(keyword) or nearest(keyword.replace("_", ""), sorted(STANDARD - {"id"}), 0.8)
