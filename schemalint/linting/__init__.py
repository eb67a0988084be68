"""The linter: an engine, and the rules that it runs."""
