"""JSON Schema itself: positions, references, drafts and patterns. It knows no provider."""
