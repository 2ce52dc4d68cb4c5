"""Each write and sync fails in turn, and the power is cut after each. Every step that was
acknowledged must then be there, the one under way whole or not at all, and the folder must open.
Without KARST_TEST_FULL, only a sample of the moments is tried."""

import itertools
import random
import shutil

import pytest
from digging import faulty, stroke
from harness import BUILD, FULL, ROOT, cube, pb, run
from power import Disk, files_in, read_trace

FLAGS = ("--disk-cache-mb", 0, "--workers", 1)
RESTART = "restart"  # Stopping writes the checkpoints and the witness, and empties the log.


def dig(world, x):
    return {"edit": pb.Edit(world=world, id=f"dig {x}", strokes=[stroke((x, 3, -3), 2)])}


STEPS = [
    dig("demo", 3),
    dig("demo", 9),
    RESTART,
    {"fork_world": pb.ForkWorld(name="heir", source="demo", revision=2)},
    dig("heir", 15),
    {"trim_world": pb.TrimWorld(name="heir", before_revision=3)},
    {"delete_world": pb.DeleteWorld(name="demo")},
    RESTART,
]

# Each gives the folder that the first start finds.
ORIGINS = {
    "new": lambda folder: folder.mkdir(),
    "0.1.0": lambda folder: shutil.copytree(ROOT / "tests/compat/0.1.0/data", folder),
}


def state_of(server):
    link = server.link()
    return {world.name: (world.revision, world.digest, world.trimmed_before,
                         link.hashes(world.name, cube(2)))
            for world in link.call(list_worlds=pb.ListWorlds()).worlds.worlds}


def sample(moments, count):
    return moments if FULL else sorted(random.Random(1).sample(moments, min(count, len(moments))))


class Recording:
    """What a run without faults did to the disk."""

    def __init__(self, folder):
        self.folder, self.trace = folder, folder.parent / "trace"
        self.disk = Disk(folder)
        self.states, self.ends = [], []  # After each step: the worlds, and the trace's size.
        self.trace.touch()

    def note(self, state):
        self.states.append(state)
        self.ends.append(self.trace.stat().st_size)

    def finish(self):
        self.calls = read_trace(self.trace)
        self.trace.unlink()

    def allowed_after(self, call):
        done = max(1, sum(end <= call.end for end in self.ends))
        return self.states[done - 1:done + 1]

    def cuts(self, count):
        """Gives a call, and the files after a power cut that follows it."""
        chance, seen = random.Random(2), set()
        moments = set(sample(range(len(self.calls)), count))
        for moment, call in enumerate(self.calls):
            self.disk.apply(call)
            is_tried = moment in moments or call.end in self.ends
            for survival in [0, chance.choice([0.5, 0.95, 1])] * is_tried:
                files = self.disk.after_cut(chance, survival)
                if (key := hash((*files.items(), str(self.allowed_after(call))))) not in seen:
                    seen.add(key)
                    yield call, files
        assert self.disk.after_cut(chance, 1) == files_in(self.folder), "the trace has a gap"


@pytest.fixture
def reopen(start):
    """Checks and opens a folder, and gives its worlds."""
    def state_in(folder):
        server = start(*FLAGS, data=folder)
        state = state_of(server)
        checked = run(BUILD / "karstd", "check", "--data", folder)
        server.kill()
        assert checked.returncode == 0, checked.stdout + checked.stderr
        return state

    return state_in


def lay_out(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(params=ORIGINS)
def recording(request, start, tmp_path):
    ORIGINS[request.param](tmp_path / "data")
    made = Recording(tmp_path / "data")
    made.origin = files_in(made.folder)
    server = start(*FLAGS, env=faulty(tmp_path))
    made.note(state_of(server))
    for step in STEPS:
        if step == RESTART:
            server.stop()
            server = start(*FLAGS, env=faulty(tmp_path))
        else:
            assert not server.link().call(**step).HasField("error")
        made.note(state_of(server))
    server.stop()
    made.finish()
    return made


@pytest.mark.heavy
def test_a_power_cut_loses_no_acknowledged_step(recording, reopen, tmp_path):
    for call, files in recording.cuts(12):
        assert reopen(lay_out(tmp_path / "cut", files)) in recording.allowed_after(call), call[:3]


def test_a_failed_write_or_sync_loses_no_acknowledged_step(recording, start, reopen, tmp_path):
    def take_steps(folder, failing, goes_on):
        """Gives the states that the folder may be in. The count of calls spans restarts."""
        def boot():
            used = sum(call.name not in ("unlink", "rename") for call in read_trace(trace))
            variables = {**faulty(tmp_path), "FAULT_AT": str(failing - used)}
            try:
                return start(*FLAGS, data=folder, env=variables)
            except ValueError:  # It met the fault while starting, and refused.
                return start(*FLAGS, data=folder)

        trace.write_bytes(b"")
        server = boot()
        for done, step in enumerate(STEPS):
            if step == RESTART:
                server.stop()
                server = boot()
            elif (reply := server.link().call(**step)).HasField("error"):
                assert reply.error.code == pb.ERROR_STORAGE, reply
                assert state_of(server) == recording.states[done]
                if not goes_on:
                    server.kill()
                    return recording.states[done:done + 2]
                assert not server.link().call(**step).HasField("error")
        server.stop()
        return recording.states[-1:]

    trace = recording.trace
    calls = [call for call in recording.calls if call.name not in ("unlink", "rename")]
    syncs = [number for number, call in enumerate(calls, 1) if call.name == "sync"]
    others = [number for number, call in enumerate(calls, 1) if call.name != "sync"]
    for failing, goes_on in zip(sample(syncs, 6) + sample(others, 6), itertools.cycle([0, 1])):
        folder = lay_out(tmp_path / "failing", recording.origin)
        allowed = take_steps(folder, failing, goes_on)
        assert reopen(folder) in allowed, calls[failing - 1][:3]


@pytest.mark.heavy
def test_a_power_cut_leaves_a_restore_done_or_undone(start, reopen, tmp_path):
    server, file = start(*FLAGS), tmp_path / "backup.db"
    restored = state_of(server)
    assert run(BUILD / "karstd", "backup", file, "--data", server.data).returncode == 0
    server.link().call(**dig("demo", 3))
    replaced = state_of(server)
    server.stop()
    recording = Recording(server.data)
    recording.note(replaced)
    result = run(BUILD / "karstd", "restore", file, "--data", server.data, env=faulty(tmp_path))
    assert result.returncode == 0
    recording.note(restored)
    recording.finish()
    for call, files in recording.cuts(1000):
        assert reopen(lay_out(tmp_path / "cut", files)) in recording.allowed_after(call), call[:3]
