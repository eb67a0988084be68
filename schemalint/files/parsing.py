"""From a file's bytes to a document, and from that to the requests in it."""

from schemalint.errors import InputError, NotToolsError
from schemalint.files import nested, unrelated
from schemalint.files.disk import read_bytes
from schemalint.files.document import Document, decode
from schemalint.files.folders import LINES_SUFFIXES, YAML_SUFFIXES, Found
from schemalint.files.json_file import JsoncDocument, JsonDocument, JsonLinesDocument
from schemalint.wire.requests import read_requests, read_stream
from schemalint.wire.tools import Request

_GLANCE = 2**20  # bytes searched for signs of tools, in a file that is too large or is not text


def parse_text(text: str, name: str) -> Document:
    """Parses by the name's suffix, or by the look of the text if it has none that we know."""
    lowered = name.lower()
    if lowered.endswith(".json"):
        return JsonDocument(text, name)
    if lowered.endswith((".jsonc", ".json5")):
        return JsoncDocument(text, name)
    if lowered.endswith(LINES_SUFFIXES):
        return JsonLinesDocument(text, name)
    if lowered.endswith(YAML_SUFFIXES) or not text.lstrip().startswith(("{", "[")):
        from schemalint.files.yaml_file import YamlDocument  # PyYAML is slow to import

        return YamlDocument(text, name)
    first, _, rest = text.strip().partition("\n")
    is_lines = first.rstrip().endswith(("}", "]")) and rest.lstrip().startswith(("{", "["))
    return JsonLinesDocument(text, name) if is_lines else JsonDocument(text, name)


def parse_file(found: Found, name: str) -> Document:
    """Reads and parses a file.

    A broken file that was only met in a folder, and shows no sign of tools, raises NotToolsError.
    """
    data, text = read_bytes(found.path, regular_only=not found.named), None
    try:
        if (text := decode(data, name)) and not text.isspace():
            return parse_text(text, name)
    except InputError as error:
        text = text or data[:_GLANCE].decode("latin-1").replace("\0", "")
        if found.named or not (
            _is_commented_settings(text, name)
            or unrelated.shows_no_tools(text, name, found.under_named)
        ):
            raise
        raise NotToolsError(f"it shows no sign of tools; {error.reason}") from None
    raise NotToolsError("the file is empty", file=name)


def _is_commented_settings(text: str, name: str) -> bool:
    """Whether it is JSON with comments that holds no tools, such as tsconfig.json."""
    try:
        requests_in(JsoncDocument(text, name), named=True)
    except InputError as error:
        return isinstance(error, NotToolsError)
    return False


def requests_in(
    document: Document, named: bool, stem: str | None = None
) -> tuple[list[Request], bool]:
    """Its requests, and whether they lie inside other data. A bare schema is named `stem`."""
    value = document.value
    if not named and (other := unrelated.other_format(value)):
        raise NotToolsError(f"it is {other}")
    if type(value) is str and unrelated.is_encoded_tools(value):
        raise InputError("its tools are inside a string; encode them as JSON only once", path="")
    try:
        requests = (
            read_stream(value or []) if document.root.start < 0 else read_requests(value, stem)
        )
        if not (named or any(map(unrelated.is_unmistakable, requests))):
            raise NotToolsError("it has names, but no schema")
    except NotToolsError:
        if not (requests := nested.nested_requests(value, document.text)):
            raise
        return requests, True
    return requests, False
