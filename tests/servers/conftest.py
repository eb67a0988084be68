import pytest

from tests.servers import programs


@pytest.fixture(scope="session")
def llama_cpp(tmp_path_factory):
    with programs.llama_cpp(tmp_path_factory.mktemp("llama-cpp")) as server:
        yield server


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    with programs.ollama(tmp_path_factory.mktemp("ollama")) as server:
        yield server
