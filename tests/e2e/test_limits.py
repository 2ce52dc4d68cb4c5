"""The limits on one client, and on the process. Each refusal names its setting."""

import json
import os
import resource
import socket
from contextlib import ExitStack

import pytest

from digging import edit, edit_all, stroke, try_edit
from harness import PATIENCE, cube, frame, pb, wait_until


def test_an_address_has_so_many_connections_on_both_ports_together(start):
    server = start("--address-connections", 2)
    held = [server.link(source="127.0.0.2") for _ in range(2)]
    error = server.link(source="127.0.0.2").greeting.error
    assert (error.code, error.retry_after_ms) == (pb.ERROR_LIMIT, 1000)
    assert "127.0.0.2" in error.message and "address_connections" in error.message
    with socket.create_connection(("127.0.0.1", server.http_port), 9, ("127.0.0.2", 0)) as web:
        web.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        answer = web.makefile("rb").read()
    assert all(words in answer for words in (b" 429 ", b"Retry-After: 1", b"address_connections"))
    others = ["127.0.0.3"] + ["127.0.0.1"] * 3
    assert all(server.link(source=each).greeting.HasField("welcome") for each in others)
    held[0].close()
    wait_until(lambda: server.link(source="127.0.0.2").greeting.HasField("welcome"))


def test_a_session_that_neither_asks_nor_reads_is_ended(start):
    server = start("--idle-seconds", 1)
    silent, stalled, lively = server.link(), server.link(), server.link()
    stalled.ask("demo", cube(16), pb.PRODUCT_BUFFERS)
    wait_until(lambda: lively.call(ping=pb.Ping()).HasField("pong") and
               server.metric("tcp_connections") == 1)
    assert "idle_seconds" in silent.receive().error.message


def test_sizes_are_refused_by_name(start):
    server = start("--arena-kb", 512)
    swollen = frame(pb.Request(id=9, get_tiles=pb.GetTiles(tiles=[pb.TileWant()] * 20000)))
    for data, words in (swollen, "arena_kb"), (b"\0\0\x10\0", "request_kb"):
        link = server.link()
        link.write(data)
        error = link.receive().error
        assert error.code == pb.ERROR_TOO_LARGE and words in error.message
    early = server.link(greet=False)
    early.write(b"KARST\1\0\0" + b"\0\0\1\0")
    assert "for a hello" in early.receive().error.message
    assert server.http("PUT", "/v1/worlds/a?seed=1", "x", Content_Encoding="gzip").status == 415


def test_a_clients_edits_have_a_budget_across_its_connections(start_guarded, signer):
    server = start_guarded("--client-edit-volume", 100_000)
    first, second, other, admin = (
        server.link(token=signer.token(sub=name, rights=[right]))
        for name, right in [("ana", "edit"), ("ana", "edit"), ("bo", "edit"), ("ana", "admin")])
    large = stroke((0, 0, 900), 30)
    edit(first, "demo", large, dry_run=True)
    first.close()
    error = try_edit(second, "demo", large).error
    assert error.code == pb.ERROR_LIMIT and "client_edit_volume" in error.message
    body = json.dumps({"strokes": [{"op": "dig", "center": [0, 0, 0], "radius": 1}]})
    response = server.http("POST", "/v1/worlds/demo/edits", body, **signer.header(rights=["edit"]))
    assert response.status == 429 and second.hashes("demo", cube(1))
    assert [edit(link, "demo", large).revision for link in (other, admin, admin)] == [1, 2, 3]


@pytest.mark.parametrize("costly", [{"undo": pb.EditFilter(revisions=[1])},
                                    {"strokes": [stroke((0, 0, 860), 30)], "detach": True}])
def test_queued_patches_are_refused_once_the_work_is_spent(start_guarded, signer, costly):
    server = start_guarded("--client-work-ms", 100, "--client-edit-volume", 2 ** 32 - 1)
    admin, link = (server.link(token=signer.token(sub="ana", rights=[right]), protocol=2)
                   for right in ("admin", "edit"))
    edit(admin, "demo", stroke((0, 0, 900), 40, pb.OP_FILL), actor="ana")
    for _ in range(64):
        link.send(edit=pb.Edit(world="demo", dry_run=True, **costly))
    errors = [link.receive().error for _ in range(64)]
    assert sum("client_work_ms" in error.message for error in errors) > 48


def test_a_clients_work_has_a_budget_that_outlasts_its_connection(start_guarded, signer):
    server = start_guarded("--client-work-ms", 5, "--public-worlds", "demo")
    # A request that waits for its world to load is read twice, which may use up so small a budget.
    server.link(token=signer.token(rights=["admin"])).call(open_world=pb.OpenWorld(name="demo"))
    for options in {"token": signer.token()}, {"source": "127.0.0.2"}:
        link = server.link(**options)
        errors = [tile.error for tile in link.tiles("demo", cube(16)) if not tile.hash]
        assert len(errors) > 2048 and all("client_work_ms" in each.message for each in errors)
        link.close()
        again = server.link(**options).call(run_queries=pb.RunQueries(world="demo")).error
        assert again.code == pb.ERROR_LIMIT and "client_work_ms" in again.message
    viewer = server.link(token=signer.token(sub="viewer"))
    viewer.send(open_view=pb.OpenView(world="demo", camera=pb.Camera(forward_x=1)))
    while not (reply := viewer.receive()).HasField("error"):
        pass
    assert "client_work_ms" in reply.error.message
    assert server.http("GET", "/v1/worlds/demo", **signer.header()).status == 429
    assert server.http("GET", "/v1/worlds/demo", **signer.header(sub="bo")).status == 200
    assert server.link(token=signer.token(rights=["admin"])).hashes("demo", cube(6))


def limited_to(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}


@pytest.mark.heavy
def test_a_view_that_waits_does_not_keep_old_edits_in_memory_for_ever(start):
    server = start("--workers", 1, "--edit-cache-mb", 1, "--tiles-at-once", 2048)
    hogs, viewer = [server.link() for _ in range(30)], server.link()
    known = (0, 0, 0, -1, viewer.hashes("demo", [(0, 0, 0, -1)])[0])  # So the replies are short.
    for hog in hogs:
        hog.ask("demo", [known] * 4096, priority=pb.PRIORITY_URGENT, fresh=True)
    viewer.send(open_view=pb.OpenView(world="demo", camera=pb.Camera(forward_x=1)))
    wait_until(lambda: server.metric("views") == 1)
    edit_all(server.link(), "demo", [stroke((90000 + 9 * i, 0, -8), 6) for i in range(600)])
    while not (reply := viewer.receive()).HasField("error"):
        pass
    assert reply.error.code == pb.ERROR_LIMIT and "edit_cache_mb" in reply.error.message
    server.hang_up()
    wait_until(lambda: server.metric("edit_cache_bytes") <= 1 << 20)


def test_the_soft_limit_on_descriptors_is_raised(start):
    server = start(**limited_to(64, 1024))
    assert all(server.link().greeting.HasField("welcome") for _ in range(200))


def test_a_flood_of_connections_leaves_descriptors_for_the_work(start):
    server = start("--workers", 2, **limited_to(128, 128))
    link = server.link()
    with ExitStack() as flood:
        for port in [server.port, server.http_port] * 150:
            flood.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
        edit(link, "demo", stroke((0, 0, -4)))
        assert link.hashes("demo", cube(2))
        assert len(os.listdir(f"/proc/{server.process.pid}/fd")) < 128
    wait_until(lambda: len(os.listdir(f"/proc/{server.process.pid}/fd")) < 40)
    assert server.metric("connections_refused_total") > 200


def test_running_out_of_descriptors_passes(start):
    first = start()
    edit(first.link(), "demo", stroke((0, 0, -4)))
    right = first.link().hashes("demo", cube(2))
    first.stop()
    server = start("--disk-cache-mb", 0)
    link = server.link()
    before = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, before[1]))
    knocks = [socket.create_connection(("127.0.0.1", port), PATIENCE)
              for port in [server.port, server.http_port] * 4]
    tiles = link.tiles("demo", cube(2))
    assert all(tile.hash == hashed or tile.error.code == pb.ERROR_STORAGE
               for tile, hashed in zip(tiles, right))
    assert edit(link, "demo", stroke((0, 0, 900))).revision == 2
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, before)
    for knock in knocks:
        knock.close()
    assert server.link().hashes("demo", cube(2)) == right
    assert server.http("GET", "/readyz").status == 200
