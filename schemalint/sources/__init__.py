"""Where tools come from: files, Python objects and MCP servers."""
