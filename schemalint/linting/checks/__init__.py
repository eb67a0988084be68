"""The checks. Where two report the same keyword equally gravely, the earlier one is heard."""

# isort: off
from schemalint.linting.checks import validity, tools, references, keywords, objects, sense, sizes
from schemalint.linting.checks import requests, conversation

__all__ = [
    "conversation",
    "keywords",
    "objects",
    "references",
    "requests",
    "sense",
    "sizes",
    "tools",
    "validity",
]
