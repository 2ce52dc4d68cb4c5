"""The costliest edits within the default limits pass, and give what release 0.1.0 made of them."""

import json
import runpy

import pytest

from digging import edit, stroke
from harness import ROOT

COSTLY = runpy.run_path(str(ROOT / "tests/bench/costly_edits.py"))["COSTLY"]

# The digest, and the voxels removed and added, from release 0.1.0 with a larger edit_volume.
RELEASED = {
    "8 diagonal capsules": ("0d0e2702b51a01bf", 0, 5202),
    "955 small spheres": ("b3b661b7b270fae5", 0, 0),
    "491 short capsules": ("ae6781935b7cf456", 0, 0),
    "a thin turned wall": ("71a6e37554a57c6c", 127737, 0),
    "1,024 fills far apart": ("7b083e92a5af6bde", 63126, 95232),
}


@pytest.mark.heavy
@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_edit_gives_the_released_ground_and_yield(start, name):
    server = start()
    server.link().create("w", preset="depths")
    body = json.dumps({"rules": 1, "strokes": COSTLY[name]})
    reply = server.json("POST", "/v1/worlds/w/edits", body)
    volumes = [sum(reply[kind].values()) for kind in ("removed", "added")]
    assert (reply["digest"], *volumes) == RELEASED[name]


def test_the_most_strokes_that_an_edit_may_have_pass_if_they_are_small(start):
    digs = [stroke((5 * (n % 32), 5 * (n // 32), -20), 2) for n in range(1024)]
    assert edit(start().link(), "demo", *digs).revision == 1
