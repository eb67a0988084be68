"""Tool files: finding, reading, positions and patches."""

from schemalint.lazy import import_at_first_use

import_at_first_use(__name__, "nested", "unrelated", "wrong_kind", "yaml_file")
