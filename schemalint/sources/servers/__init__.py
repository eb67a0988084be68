"""MCP servers: how they are described and named, and how to reach them."""
