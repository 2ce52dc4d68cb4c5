"""A stream, a feed and a hybrid give up a server that hangs, and resume when it goes on."""

import json
import subprocess
import time

from clustering import frozen
from digging import edit, stroke
from harness import BUILD, FULL


def test_each_reports_a_silent_server_and_resumes(start):
    server = start()
    seconds = 10 if FULL else 1
    command = [BUILD / "tests/tools/listeners", server.address, "0" if FULL else "1000"]
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE) as process:
        def states_until(wanted):
            seen = []
            while [wanted] * 3 not in seen:
                seen.append(json.loads(process.stdout.readline()))
            return seen

        try:
            states_until(0)
            time.sleep(1.25 * seconds)  # A server that only has nothing to say is not lost.
            edit(server.link(), "demo", stroke((0, 0, -8)))
            assert not any("timeout" in states for states in states_until(1))
            with frozen(server.process.pid):
                stopped_at = time.monotonic()
                states_until("timeout")
                taken = time.monotonic() - stopped_at
            print(f"all had noticed after {taken:.2f} s")
            assert taken < seconds + 2
            edit(server.link(), "demo", stroke((4, 0, -8), 6))
            states_until(2)
        finally:
            process.kill()
