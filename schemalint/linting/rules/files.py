"""What only a file's text or its neighbours show. The sources report these."""

from schemalint.linting.rule import Rule

DUPLICATE_KEY = Rule("duplicate-key")
SHARED_NAME = Rule("shared-name")
