import pytest

pytest.register_assert_rewrite("harness")
from harness import Server  # noqa: E402
from securing import Signer  # noqa: E402


@pytest.fixture
def start(tmp_path):
    """Starts servers, by default on one data folder. Each must shut down cleanly."""
    servers = []

    def start_one(*flags, data="data", **options):
        servers.append(Server(tmp_path / data, *flags, **options))
        return servers[-1]

    yield start_one
    for server in servers:
        server.hang_up()
        server.stop()


@pytest.fixture
def signer(tmp_path):
    return Signer(tmp_path / "tokens")


@pytest.fixture
def start_guarded(start, signer):
    """Like `start`, for servers that want the signer's tokens."""
    def start_one(*flags, **options):
        server = start("--token-keys", signer.public, *flags, **options)
        server.admin = signer.header(rights=["admin"], worlds=[])
        return server

    return start_one


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Shared by a module's tests. Beside `demo` it has `noise`, at seed 1."""
    shared = Server(tmp_path_factory.mktemp("data"))
    shared.link().create("noise", preset="noise")
    yield shared
    shared.stop()
