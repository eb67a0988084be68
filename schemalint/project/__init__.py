"""What a project stores: its config, its baseline and its ignores."""

from schemalint.lazy import import_at_first_use

import_at_first_use(__name__, "selectors")
