"""Gives a JSON or YAML document a new value, and keeps its comments and layout."""

from contextlib import suppress
from typing import Any

from schemalint import jsondata
from schemalint.errors import InputError
from schemalint.files.document import Document
from schemalint.files.json_file import JsonDocument
from schemalint.files.patch import Patcher


def edited(document: Document, value: Any) -> Document:
    """Raises unless the new text reads exactly as `value`, and has all the old comments."""
    with suppress(InputError):
        new, whole = _patched(document, value)
        if whole and not new.duplicates and jsondata.same(new.value, value):
            return new
    raise InputError("its aliases, comments or layout do not allow an exact edit")


def _patched(document: Document, value: Any) -> tuple[Document, bool]:
    if isinstance(document, JsonDocument):
        new = type(document)(Patcher(document).patched(value), document.name)
        return new, new.comments == document.comments
    from schemalint.files.yaml_file import YamlDocument
    from schemalint.files.yaml_patch import YamlPatcher, comments_of

    patcher = YamlPatcher(YamlDocument(document.text, document.name))
    yaml = YamlDocument(patcher.patched(value), document.name)
    return yaml, len(comments_of(yaml)) == len(patcher.comments)
