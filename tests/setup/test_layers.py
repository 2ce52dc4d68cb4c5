"""The check of the layers fails where it should, and the cache's key covers what it should."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KARST_BUILD", ROOT / "build"))
SOUND = {
    "core/karst_core.h": "",
    "core/field/plan.h": '#include "core/mesh/pack.h"',
    "core/mesh/pack.h": '#include "core/field/plan.h"',
    "proto/frame.h": '#include <sys/types.h>\n#include "proto/karst.pb-c.h"',
    "runtime/store/db.h": '#include "core/karst_core.h"',
    "runtime/worlds/world.h": '#include "runtime/store/db.h"',
    "runtime/runtime.h": '#include "runtime/worlds/world.h"',
    "client-lib/karst.h": '#include "karst_core.h"',
    "client-lib/local/karst_local.h": '#include "karst.h"\n#include "runtime/runtime.h"',
    "server/service.h": '#include "runtime/runtime.h"',
    "server/net/tcp.h": '#include "server/service.h"',
    "server/http/http.h": '#include "server/net/tcp.h"',
    "tests/support/world.h": "",
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return subprocess.run([sys.executable, ROOT / "tests/tools/check_layers.py", root],
                          capture_output=True, text=True)


def test_includes_that_point_down_pass(tmp_path):
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("source, line, fault", [
    ("runtime/store/a.c", '#include "runtime/worlds/world.h"', "runtime/store may not include"),
    ("runtime/store/a.c", '#include "../worlds/world.h"', "runtime/store may not include"),
    ("runtime/views/a.c", '#include "runtime/runtime.h"', "runtime/views may not include"),
    ("runtime/extra/a.c", '#include "runtime/store/db.h"', "runtime/extra is in no layer"),
    ("proto/json/a.c", '#include "runtime/store/db.h"', "proto may not include"),
    ("core/a.c", '#include "proto/frame.h"', "core may not include"),
    ("client-lib/a.c", "#include <karst_local.h>", "client-lib may not include"),
    ("server/a.c", '#include "karst.h"', "server may not include"),
    ("tools/cli/a.c", '#include "tests/support/world.h"', "tools may not include"),
    ("server/a.c", '#include "core/field/plan.h"', "core/field/plan.h is private"),
    ("server/a.c", '#include "server/http/http.h"', "server includes server/http, in a cycle"),
    ("runtime/views/a.c", "if (env->metrics.values[KARSTD_JOBS])", "a metric is read"),
])
def test_each_kind_of_fault_is_named_with_its_line(tmp_path, source, line, fault):
    result = check(tmp_path, SOUND | {source: "\n" + line})
    assert result.returncode == 1 and f"{source}:2: {fault}" in result.stderr


def test_the_source_hash_covers_all_that_the_runtime_is_compiled_from():
    """The compiler's own lists of what it read are compared with the files that make hashes."""
    build = os.path.relpath(BUILD, ROOT)
    rule = subprocess.run(["make", "--dry-run", "--always-make", f"BUILD={build}",
                           f"{build}/gen/source_hash.h"], cwd=ROOT, check=True,
                          capture_output=True, text=True).stdout
    hashed = set(re.search(r"\(cat (.*) \| sha256sum", rule)[1].split())
    read = set()
    for record in (BUILD / "obj").rglob("*.d"):
        source = record.relative_to(BUILD / "obj").with_suffix(".c")
        # The runtime calls nothing in these folders, as lint and test_runtime's link show.
        if (source.parts[0] not in ("client-lib", "server", "tools", "tests")
                and (ROOT / source).exists()):
            read |= {each for each in record.read_text().split()[1:]
                     if each[0] not in "/\\" and each[-1] != ":" and "/gen/" not in each}
    assert {"core/tile.c", "runtime/worlds/tiles.c", "base/bytes.h"} <= read
    assert {os.path.normpath(name) for name in read} - hashed == set()
