"""The known keywords, and guesses at what a misspelt one was meant to be."""

from functools import lru_cache

from schemalint.schema.keywords import OPENAPI_SPELLINGS, STANDARD, words
from schemalint.text import nearest

_KNOWN = STANDARD | words("example nullable discriminator propertyOrdering optional strict name")
# The `values` of the rules whose facts name keywords.
KEYWORDS = _KNOWN | frozenset(OPENAPI_SPELLINGS)


@lru_cache(maxsize=1024)
def meant_keyword(keyword: str) -> str | None:
    """The standard keyword that an unknown one is a misspelling of."""
    if keyword in _KNOWN or keyword.startswith(("x-", "_")):
        return None
    short = {"min": "minimum", "max": "maximum", "desc": "description", "regex": "pattern"}
    return short.get(keyword) or nearest(keyword.replace("_", ""), sorted(STANDARD - {"id"}), 0.8)
