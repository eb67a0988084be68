"""Rewrites a tool for a target. Each rewrite stands beside its inverse."""
