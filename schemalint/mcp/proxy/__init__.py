"""`schemalint proxy`: an MCP server in front of another."""
