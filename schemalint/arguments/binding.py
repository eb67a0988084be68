"""What a tool written in Python brings beside its schema."""

import logging
from typing import Any

from schemalint import jsondata
from schemalint.arguments.call import Issue
from schemalint.jsondata import Steps, lookup


class Binding:
    def __init__(self, model: Any) -> None:
        self.model = model

    def parse(self, value: Any) -> tuple[Any, list[Issue]]:
        """The Python value for arguments that fit the schema, or what its parser objects to."""
        from pydantic import ValidationError

        try:
            return self.model.model_validate_json(jsondata.encode(value)), []
        except ValidationError as error:
            details = error.errors(include_url=False)
            return None, [
                Issue(_present(value, entry["loc"]), "validator", entry["msg"]) for entry in details
            ]
        except Exception:
            logging.getLogger("schemalint").exception("a validator of %s failed", self.model)
            return None, [Issue((), "validator", "they could not be checked")]


def _present(value: Any, location: tuple[int | str, ...]) -> Steps:
    """A Pydantic error's location, without the labels that it adds for unions."""
    steps: Steps = ()
    for step in location:
        try:
            value, steps = lookup(value, [step]), (*steps, step)
        except LookupError:
            continue
    return steps
