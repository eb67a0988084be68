"""Finds the rewriter of an API's streams, in the module that is named like the API's own."""

from importlib import import_module

from schemalint.wire.base import Wire
from schemalint.wire.rewriting.relay import StreamRelay
from schemalint.wire.rewriting.ways import Ways


def relay_for(wire: Wire, ways: Ways) -> StreamRelay:
    wire.assembler()  # raises for an API whose streams we do not read
    relay: StreamRelay = import_module(f"{__package__}.{wire.api.module}").RELAY(wire, ways)
    return relay
