"""A model's arguments: parse, restore, validate, repair, and word the feedback."""
