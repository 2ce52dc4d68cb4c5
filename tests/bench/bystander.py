"""A player in a world of its own, who measures how long other work holds it up."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from digging import create
from servers import Server

PLACES = itertools.count(0, 9)


def slowest_dig_beside(server: Server, work: Callable[[], object]) -> float:
    """Digs every 20 ms until the work ends, and gives the slowest dig's milliseconds."""
    path = f"/v1/worlds/{create(server, 'bystander')}/edits"
    waits: list[float] = []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        while not waits or not running.done():
            start = time.monotonic()
            server.http("POST", path,
                        f"strokes: [{{op: dig, radius: 4, center: [{next(PLACES)}, 0, -8]}}]")
            waits.append(time.monotonic() - start)
            time.sleep(0.02)
        running.result()
    return max(waits) * 1000
