"""JSON Schema itself: positions, references, drafts and patterns. It knows no provider."""

from schemalint.lazy import import_at_first_use

import_at_first_use(
    __name__, "autocorrect", "graph", "openapi", "patterns", "plain_patterns", "validators"
)
