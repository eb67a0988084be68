from contextlib import ExitStack

import pytest

from tests.probe.mock import provider


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *judge: stack.enter_context(provider(*judge))


@pytest.fixture
def probe(cli):
    def run(server, *arguments):
        return cli("probe", "--url", server.url, "--model", "m", "--yes", *arguments)

    return run


@pytest.fixture
def waits(monkeypatch):
    """The pauses that probe makes, which take no time."""
    seconds = []
    monkeypatch.setattr("schemalint.commands.probe.connection.sleep", seconds.append)
    return seconds
