"""The rewrites, each beside its inverse. traversal.py applies them."""
