"""Says what a file is, and what to do instead, when it was named but holds no tools."""

import os
import re

from schemalint.files.disk import read_bytes

LANGUAGES = {
    **dict.fromkeys((".ts", ".tsx", ".mts", ".cts"), "TypeScript"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "JavaScript"),
    ".go": "Go",
    ".rs": "Rust",
    ".java": "Java",
    ".kt": "Kotlin",
    ".cs": "C#",
    ".rb": "Ruby",
    ".php": "PHP",
    ".swift": "Swift",
    ".sh": "shell",
}
_SAVE_AS_JSON = "save the tools as JSON, and check that file"
_BY_SUFFIX = {
    ".md": f"this is Markdown; {_SAVE_AS_JSON}",
    ".ipynb": "this is a notebook; put the tools in a module, and name them as file.py:TOOLS",
    ".toml": f"this is TOML, which is not read as tools; {_SAVE_AS_JSON}",
}
_SERVER_LIST = "config, which lists MCP servers; to start them, pass it as --mcp-config"
# Only for a text that has failed as tools, so a loose match does no harm.
_BY_CONTENT = {
    r"(?m)^[ \t]*\[?mcp_servers\b": f"this is Codex's {_SERVER_LIST}",
    r"""(?m)(?:^|")(?:openapi|swagger)"?\s*:\s*["']?\d""": (
        "this is an OpenAPI description, not tools; check the tools that your generator makes "
        'of it, as JSON or with --mcp "COMMAND"'
    ),
}


def advice_for(path: str) -> str | None:
    suffix = os.path.splitext(path)[1].lower()
    if not os.path.isfile(path):
        return None
    if language := LANGUAGES.get(suffix):
        server = 'for an MCP server, use --mcp "COMMAND"'
        return f"this is {language} code, which is not read; {server}, or else {_SAVE_AS_JSON}"
    if os.path.basename(path) == "schemalint.toml":
        return f"this is a config; use --config {path}"
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    by_content = (advice for sign, advice in _BY_CONTENT.items() if re.search(sign, text))
    return next(by_content, _BY_SUFFIX.get(suffix))
