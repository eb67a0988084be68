"""MCP servers: client configs, transports, listing and the proxy."""
