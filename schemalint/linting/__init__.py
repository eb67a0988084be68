"""The linter: an engine, and checks that say what they see."""
