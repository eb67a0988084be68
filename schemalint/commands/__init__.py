"""What each command does."""

from schemalint.lazy import import_at_first_use

import_at_first_use(__name__, "baselines", "fix")
