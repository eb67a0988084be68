"""`schemalint probe`, which asks the user's own endpoint what it refuses."""

RULE = "refused-by-server"
