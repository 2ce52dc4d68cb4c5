"""Many clients on mixed routes, while their server is stopped and killed under them."""

import json
import subprocess
import time

from digging import edit_all, head, history
from harness import BUILD, FULL, PATIENCE, karst_json, wait_until

CLIENTS, SECONDS, RESTARTS = (1000, 45, 4) if FULL else (14, 3, 2)


def test_no_tile_is_wrong_and_no_edit_is_lost(start_guarded, signer, tmp_path):
    pin = karst_json("keygen", tmp_path / "tcp", "--tcp")["server_key"]
    flags = ["--tcp-key", tmp_path / "tcp.key", "--memory-cache-mb", 16, "--edit-cache-mb", 8]
    server = start_guarded(*flags)
    command = [BUILD / "karst", "load", "demo", "--route", "mixed", "--clients", CLIENTS,
               "--groups", CLIENTS // 7, "--seconds", SECONDS, "--digs", 100, "--pixels", 200,
               "--distance", 100, "--rate", 1, "--check", "--json", "--timeout", 2 * PATIENCE,
               "--server", server.address, "--server-key", pin,
               "--token", signer.token(rights=["admin"])]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as load:
        try:
            for turn in range(RESTARTS):
                wait_until(lambda: server.metric("edits_total") > 0 or load.poll() is not None)
                time.sleep(SECONDS / (RESTARTS + 2))
                server.stop() if turn % 2 else server.kill()
                server = start_guarded(*flags, "--listen", server.address)
            seen = json.loads(load.communicate(timeout=5 * PATIENCE)[0])
        finally:
            load.kill()
    assert load.returncode == 0, seen
    assert seen["losses"] >= CLIENTS // 2 and seen["checked_tiles"] > CLIENTS
    server.stop()

    link = start_guarded().link(token=signer.token(rights=["admin"]), protocol=2)
    records = history(link, "demo")
    assert len(records) == seen["digs"] > 50
    link.create("replay", 1)
    edit_all(link, "replay", [record.strokes[0] for record in records])
    assert head(link, "replay")[:2] == head(link, "demo")[:2]
