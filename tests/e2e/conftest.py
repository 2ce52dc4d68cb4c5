"""Tests that are marked `any_store` run on SQLite and on PostgreSQL."""

import functools
from contextlib import closing

import pytest

pytest.register_assert_rewrite("harness")
from clustering import cluster, new_database  # noqa: E402
from harness import Server  # noqa: E402
from securing import Signer  # noqa: E402


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("any_store") and "store" in metafunc.fixturenames:
        metafunc.parametrize("store", ["sqlite", "postgres"], indirect=True, scope="module")


@pytest.fixture(scope="session")
def postgres():
    with closing(cluster.Postgres()) as running:
        yield running


@pytest.fixture(scope="module")
def store(request):
    """Gives the flags that name a data folder's database."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return lambda folder: []
    postgres = request.getfixturevalue("postgres")
    return functools.cache(lambda folder: ["--database", new_database(postgres)])


@pytest.fixture
def start(tmp_path, store):
    """Starts servers, by default on one data folder. Each must shut down cleanly."""
    servers = []

    def start_one(*flags, data="data", **options):
        servers.append(Server(tmp_path / data, *store(tmp_path / data), *flags, **options))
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
def server(tmp_path_factory, store):
    """Shared by a module's tests. Beside `demo` it has `noise`, at seed 1."""
    folder = tmp_path_factory.mktemp("data")
    shared = Server(folder, *store(folder))
    shared.link().create("noise", preset="noise")
    yield shared
    shared.stop()
