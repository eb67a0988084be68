"""The `schemalint` logger's records, one a line."""

import json
import logging
from datetime import UTC, datetime


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        level, message = record.levelname.lower(), record.getMessage()
        if not self._as_json:
            return f"{time} {level} {message}"
        fields = {name: vars(record).get(name) for name in ("kind", "tool", "cause", "observed")}
        return json.dumps({"time": time, "level": level, **fields, "message": message})


def log_to_standard_error(as_json: bool) -> None:
    handler, logger = logging.StreamHandler(), logging.getLogger("schemalint")
    handler.setFormatter(_Lines(as_json))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
