"""Tool files: finding, reading, positions and patches."""
