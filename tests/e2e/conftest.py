"""Tests that are marked `any_store` run on SQLite and on PostgreSQL. Those marked `local_too` also
run on libkarst-local, through tests/tools/local_bridge.c, unless they are marked `karstd_only`."""

import functools
from contextlib import closing

import pytest

pytest.register_assert_rewrite("harness")
from clustering import cluster, new_database  # noqa: E402
from harness import BRIDGE, BUILD, Server  # noqa: E402
from securing import Signer  # noqa: E402


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    others = ["postgres"] * ("any_store" in marks) + ["local"] * (
        "local_too" in marks and "karstd_only" not in marks)
    if marks & {"any_store", "local_too"} and "backend" in metafunc.fixturenames:
        metafunc.parametrize("backend", ["sqlite", *others], indirect=True, scope="module")


@pytest.fixture(scope="session")
def postgres():
    with closing(cluster.Postgres()) as running:
        yield running


@pytest.fixture(scope="module")
def backend(request):
    return getattr(request, "param", "sqlite")


@pytest.fixture(scope="module")
def program(backend):
    return BRIDGE if backend == "local" else BUILD / "karstd"


@pytest.fixture(scope="module")
def store(request, backend):
    """Gives the flags that name a data folder's database."""
    if backend != "postgres":
        return lambda folder: []
    postgres = request.getfixturevalue("postgres")
    return functools.cache(lambda folder: ["--database", new_database(postgres)])


@pytest.fixture
def start(tmp_path, store, program):
    """Starts servers, by default on one data folder. Each must shut down cleanly."""
    servers = []

    def start_one(*flags, data="data", **options):
        options.setdefault("program", program)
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
def server(tmp_path_factory, store, program):
    """Shared by a module's tests. Beside `demo` it has `noise`, at seed 1."""
    folder = tmp_path_factory.mktemp("data")
    shared = Server(folder, *store(folder), program=program)
    shared.link().create("noise", preset="noise")
    yield shared
    shared.stop()
