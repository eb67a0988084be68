"""What the commands do with a project: its config, its files and its baseline."""
