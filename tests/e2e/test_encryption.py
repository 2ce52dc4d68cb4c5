"""Noise on TCP, against another implementation, and TLS on HTTP."""

import http.client
import signal
import socket
import ssl
import threading
from contextlib import closing

import pytest
from digging import edit, head, stroke
from harness import (ANY_PORTS, BUILD, PATIENCE, content_of, cube, frame, hash_of, karst,
                     karst_json, pb, run, wait_until)
from securing import NOISE_PREAMBLE, NoiseLink, certify, record


@pytest.fixture
def encrypted(start, tmp_path):
    pin = karst_json("keygen", tmp_path / "tcp", "--tcp")["server_key"]
    server = start("--tcp-key", tmp_path / "tcp.key", "--max-connections", 4)
    assert pin in server.banner and pin == (tmp_path / "tcp.pub").read_text()

    def connect(pin=pin):
        server.links.append(NoiseLink(server.port, pin))
        server.links[-1].greet()
        return server.links[-1]

    server.pin, server.connect = pin, connect
    return server


def test_frames_span_records_in_both_directions(encrypted):
    link = encrypted.connect()
    layout = b"# Padding.\n" * 20000 + b"strates: [{archetype: noise, wavelength: 9, octaves: 1}]\n"
    link.create("rough", layout=layout)
    tiles = link.tiles("rough", cube(2), pb.PRODUCT_DENSITY)
    assert max(len(tile.data) for tile in tiles) > 65535 == max(link.sizes)
    assert all(hash_of(content_of(tile)) == tile.hash for tile in tiles)


def test_a_replayed_connection_changes_nothing(encrypted):
    link = encrypted.connect()
    edit(link, "demo", stroke((0, 0, -4)))
    with socket.create_connection(("127.0.0.1", encrypted.port), PATIENCE) as replay:
        replay.sendall(link.recording)
        while replay.recv(4096):
            pass
    assert head(link, "demo")[0] == 1 and encrypted.metric("protocol_errors_total") == 1


@pytest.mark.parametrize("spoil", [
    lambda first, second: first[:-1] + bytes([first[-1] ^ 1]),
    lambda first, second: second + first,
    lambda first, second: second,
    lambda first, second: record(b"short"),
], ids=["altered", "swapped", "dropped", "short"])
def test_a_stream_that_was_tampered_with_is_refused(encrypted, spoil):
    link = encrypted.connect()
    dig = pb.Edit(world="demo", strokes=[stroke((0, 0, -4))])
    link.socket.sendall(spoil(*(link.encrypt(frame(pb.Request(id=n, edit=dig))) for n in (7, 8))))
    assert "altered or replayed" in link.receive().error.message
    assert link.receive() is None and encrypted.metric("edits_total") == 0


def test_the_wrong_kind_of_connection_is_told_so(encrypted, start):
    assert "only encrypted" in encrypted.link().greeting.error.message
    for server, words in (encrypted, "not for this server's key"), (start(data="plain"), "tcp_key"):
        link = server.link(greet=False)
        link.write(NOISE_PREAMBLE + record(bytes(48)))
        assert words in link.receive().error.message


def test_a_refusal_for_room_is_encrypted_too(encrypted):
    greetings = [encrypted.connect().greeting for _ in range(5)]
    assert "max_connections" in greetings[-1].error.message


def test_libkarst_speaks_only_to_the_pinned_key(encrypted, start, tmp_path):
    other = karst_json("keygen", tmp_path / "other", "--tcp")["server_key"]

    def export(server, pin):
        return karst("export", "demo", "-o", tmp_path / "got.glb", "--server", server.address,
                     "--server-key", pin)

    plain = start(data="plain")
    for server, pin in (encrypted, other), (plain, encrypted.pin):
        assert "pinned key" in export(server, pin).stderr
    assert "64 hexadecimal" in export(encrypted, encrypted.pin[2:]).stderr
    assert encrypted.metric("requests_total") == plain.metric("requests_total") == 0
    assert export(encrypted, encrypted.pin).returncode == 0
    karst_json("export", "--seed", 1, "-o", tmp_path / "made.glb")
    assert (tmp_path / "got.glb").read_bytes() == (tmp_path / "made.glb").read_bytes()

    with open(tmp_path / "tcp.key", "a") as keys:
        keys.write((tmp_path / "other.key").read_text())
    encrypted.process.send_signal(signal.SIGHUP)
    wait_until(lambda: export(encrypted, other).returncode == 0)
    assert encrypted.connect().greeting.HasField("welcome")


def test_libkarst_hides_its_token_and_refuses_an_altered_reply(encrypted):
    seen = []

    def relay(listener):
        with listener.accept()[0] as client, closing(encrypted.link(greet=False)) as server:
            for flip in 0, 1:
                seen.append(client.recv(4096))
                server.write(seen[-1])
                reply = server.socket.recv(4096)
                client.sendall(reply[:-1] + bytes([reply[-1] ^ flip]))
            client.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=relay, args=(listener,))
        thread.start()
        result = karst("world", "list", "--server", "%s:%d" % listener.getsockname(),
                       "--server-key", encrypted.pin, "--token", "a-secret")
        thread.join()
    assert "altered or replayed" in result.stderr and b"secret" not in b"".join(seen)


def test_https_serves_and_reloads_its_certificate(start, tmp_path):
    certificate, flags = certify(tmp_path)
    server = start(*flags)

    def connect():
        trust = ssl.create_default_context(cafile=certificate)
        trust.set_alpn_protocols(["h2", "http/1.1"])
        connection = http.client.HTTPSConnection("127.0.0.1", server.http_port, context=trust)
        try:
            connection.connect()
        except ssl.SSLCertVerificationError:
            return None
        return connection

    def get(connection, path="/v1/worlds/demo/tiles/0/0/0/0.brick"):
        connection.request("GET", path)
        return connection.getresponse().read()

    with closing(connect()) as old:
        assert len(get(old)) == 85750 and old.sock.selected_alpn_protocol() == "http/1.1"
        with pytest.raises((OSError, http.client.HTTPException)):
            server.http("GET", "/healthz")
        (tmp_path / "tls.key").write_text("half written")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: b"karst_reload_errors_total 1" in get(old, "/metrics"))
        assert len(get(connect())) == 85750
        certify(tmp_path)
        assert connect() is None
        server.process.send_signal(signal.SIGHUP)
        wait_until(connect)
        assert len(get(old)) == 85750


def test_a_key_that_cannot_be_used_is_named(tmp_path, signer):
    certificate, _ = certify(tmp_path)
    for flags, words in [
            (["--tls-cert", certificate], "go together"),
            (["--tls-cert", certificate, "--tls-key", signer.private], "(tls_key)"),
            (["--tls-cert", "absent", "--tls-key", signer.private], "No such file"),
            (["--tcp-key", signer.private], "must be a private X25519 key"),
            (["--token-keys", certificate], "must be a public Ed25519 key")]:
        result = run(BUILD / "karstd", "--data", tmp_path / "data", *ANY_PORTS, *flags)
        assert result.returncode == 2 and words in result.stderr
        assert signer.private.read_text().split("\n")[1] not in result.stderr
