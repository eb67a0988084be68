"""Where tools come from: files, Python objects and MCP servers."""

from schemalint.lazy import import_at_first_use

import_at_first_use(__name__, "nested", "server_entry", "unrelated", "wrong_kind", "yaml_file")
