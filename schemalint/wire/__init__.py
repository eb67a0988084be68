"""Each API's wire format: tools, requests, replies, streams and results."""

from schemalint.lazy import import_at_first_use

import_at_first_use(__name__, "bodies")
