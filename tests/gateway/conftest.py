import logging
from pathlib import Path

import certifi
import pytest

from tests.clients.provider import provider
from tests.gateway.support import calling


@pytest.fixture(scope="session")
def shared_provider():
    with provider(None) as server:
        yield server


@pytest.fixture(scope="session")
def one_certificate(tmp_path_factory):
    """To load all that are trusted is most of the time that a new client takes."""
    first, end, _ = Path(certifi.where()).read_bytes().partition(b"-----END CERTIFICATE-----\n")
    (path := tmp_path_factory.mktemp("trusted") / "one.pem").write_bytes(first + end)
    return str(path)


@pytest.fixture
def mock(shared_provider, one_certificate, caplog, monkeypatch):
    """A provider whose `answer` a test may replace."""
    monkeypatch.setenv("SSL_CERT_FILE", one_certificate)
    caplog.set_level(logging.INFO, "schemalint")
    shared_provider.answer, shared_provider.seen = calling(), []
    return shared_provider
