"""karst verify, and the fingerprint. The programs in tests/faulty can be told to flip one bit."""

import os
import re
import struct

import pytest
from harness import ANY_PORTS, BUILD, PREAMBLE, ROOT, Link, karst, karst_json, pb, run

FAULTY = BUILD / "tests/faulty"
GOLDENS = (ROOT / "core/check/goldens.inc").read_text()
KEYS = re.findall(r"^\{\d+, \{(.*?)\}", GOLDENS, re.M)
SAMPLE = (7 * 35 + 6) * 35 + 5


def fault_in(key):
    return {**os.environ, "KARST_FAULT": f"{key.replace(',', '')} {SAMPLE}"}


# The second tile of the first case. Its first is part of the fingerprint.
FAULT = fault_in(KEYS[1])


def assert_found(result, key=KEYS[1], world="surface"):
    """Returns the two sides' values by their names."""
    lod, place = key.split(", ", 1)
    found = re.fullmatch(
        rf"karst: tile \({place}\) at LOD {lod} of '{world}' differs at the stage 'density', first "
        rf"in sample {SAMPLE}, at lattice point \(4, 5, 6\), which is (\S+) for (.*) and (\S+) "
        r"for (.*)\n", result.stderr)
    assert found and result.returncode == 1, result.stderr
    assert int(found[1]) ^ int(found[3]) == 1
    return {found[2]: int(found[1]), found[4]: int(found[3])}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("reports") / "good.report"
    assert karst_json("verify", "--save", path)["tiles"] == len(KEYS)
    return path


@pytest.mark.heavy
def test_this_build_against_the_corpus(report):
    assert karst_json("verify")["results"] == GOLDENS.count("0x")
    by_hash = assert_found(run(FAULTY / "karst", "verify", env=FAULT))
    by_report = assert_found(run(FAULTY / "karst", "verify", report, env=FAULT))
    assert by_hash["the corpus"] == by_report[f"'{report}'"]


@pytest.mark.heavy
def test_a_server_is_checked_past_its_caches(start):
    server = start("--workers", "8")
    link = server.link()
    wanted = pb.GetTiles(world="demo", product=pb.PRODUCT_PACKED, tiles=[pb.TileWant(z=-1)])
    for fresh, made in (True, 1), (False, 2), (False, 2), (True, 3):
        wanted.fresh = fresh
        assert link.call(get_tiles=wanted).tile.hash and link.receive().HasField("done")
        assert server.metric("tiles_generated_total") == made
    assert karst_json("verify", "--server", server.address)["results"] == 6 * len(KEYS)
    assert server.metric("tiles_generated_total") == 3 + 3 * len(KEYS)


def test_a_faulty_server_is_found(start):
    good, bad = start(), start(data="bad", program=FAULTY / "karstd", env=FAULT)
    alone = assert_found(karst("verify", "--server", bad.address))
    both = assert_found(karst("verify", "--server", good.address, "--other", bad.address))
    assert (alone["this build"], alone[bad.address]) == (both[good.address], both[bad.address])


def test_two_servers_compare_a_dug_world(start):
    key = "0, 31, 0, -1"
    servers = [start(), start(data="b"),
               start(data="c", program=FAULTY / "karstd", env=fault_in(key))]

    def compare(other):
        return karst("verify", "--world", "demo", "--server", servers[0].address,
                     "--other", other.address)

    for server in servers:
        karst_json("edit", "demo", "--at", "1000,9,-9", "--radius", "5", "--server", server.address)
        if server is servers[0]:
            behind = compare(servers[1])
            assert behind.returncode != 0 and "revision" in behind.stderr
    assert compare(servers[1]).returncode == 0
    assert_found(compare(servers[2]), key, "demo")


@pytest.mark.heavy
def test_two_reports(report, tmp_path):
    bad = tmp_path / "bad.report"
    assert run(FAULTY / "karst", "verify", "--save", bad, env=FAULT).returncode == 0
    assert karst_json("verify", report, report)["results"] == 12 * len(KEYS)
    assert set(assert_found(karst("verify", report, bad))) == {f"'{report}'", f"'{bad}'"}


@pytest.mark.parametrize("spoil, words", [
    (lambda whole: whole[:len(whole) // 2], "cut short"),
    (lambda whole: whole[:300] + bytes([whole[300] ^ 1]) + whole[301:], "damaged"),
    (lambda whole: whole[:67] + struct.pack("<I", 1 << 31) + whole[71:], "damaged"),
    (lambda whole: whole[:15] + bytes(56), "no result in common"),
    (lambda whole: b"", "is not a report"),
])
def test_a_spoilt_report_is_not_taken_for_a_verdict(report, tmp_path, spoil, words):
    (tmp_path / "spoilt").write_bytes(spoil(report.read_bytes()))
    result = karst("verify", report, tmp_path / "spoilt")
    assert result.returncode != 0 and words in result.stderr


def test_a_server_with_a_wrong_fingerprint_does_not_start(tmp_path):
    result = run(FAULTY / "karstd", "--data", tmp_path / "data", *ANY_PORTS, env=fault_in(KEYS[0]))
    assert result.returncode == 1 and "makes wrong terrain" in result.stderr
    assert not (tmp_path / "data").exists()


def test_a_replica_that_would_diverge_is_told(server):
    right = server.link().greeting.welcome.fingerprint
    for fingerprint, answer in (right, "welcome"), (right ^ 1, "error"):
        link = Link(server.port, greet=False)
        link.socket.sendall(PREAMBLE)
        link.send(hello=pb.Hello(min_version=1, max_version=1, fingerprint=fingerprint))
        reply = link.receive()
        link.close()
        assert reply.WhichOneof("body") == answer
    assert reply.error.code == pb.ERROR_DIVERGED
    result = run(FAULTY / "game_server", server.address, env=fault_in(KEYS[0]))
    assert result.returncode == 1 and "fingerprint" in result.stderr


def test_presets_never_change():
    """Equal recipes give equal ground, which the corpus vouches for."""
    pinned = dict(line.split() for line in (ROOT / "tests/e2e/presets.txt").open())
    assert pinned == {path.stem: karst_json("layout", "check", path, "--seed", "1")["terrain_id"]
                      for path in (ROOT / "runtime/layout/presets").glob("*.yaml")}
