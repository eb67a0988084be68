"""What differs between two versions of some tools, and whether that breaks a caller."""
