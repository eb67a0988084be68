"""Joins conversion, validation and the wire for a set of tools."""
