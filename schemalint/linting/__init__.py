"""The linter: an engine, and the rules that it runs."""

from schemalint.lazy import import_at_first_use

import_at_first_use(__name__, "conversation", "fixing", "hosts", "inlining", "unused", "vocabulary")
