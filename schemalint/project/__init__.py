"""What a project stores: its config, its baseline and its ignores."""
