"""`schemalint diff` and `schemalint snapshot`."""
