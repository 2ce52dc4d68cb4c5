"""Replays the trace of tests/shims/faults.c, and gives what a power cut could leave of a folder.

Until a file is synced, each sector of each write to it may or may not have reached the disk, and so
may each truncation. Until a folder is synced, each of its names may stand for any file that it has
stood for since the last sync, or for none if it was new or removed.
"""

import io
from collections import namedtuple
from pathlib import Path

SECTOR = 512

# `end` is the size that the trace had after this call.
Call = namedtuple("Call", "name number path content end")


def read_trace(path):
    stream, calls = io.BytesIO(path.read_bytes()), []
    while line := stream.readline():
        name, number, size, file = line.decode().rstrip("\n").split(" ", 3)
        calls.append(Call(name, int(number), Path(file), stream.read(int(size)), stream.tell()))
    return calls


def files_in(folder):
    """SQLite writes its index of the log through memory, and makes it anew after a crash."""
    return {path.name: path.read_bytes() for path in folder.glob("worlds.*")
            if not path.name.endswith("-shm")}


class File:
    def __init__(self, content=b""):
        self.synced, self.unsynced = content, []

    def content(self, survives):
        content = bytearray(self.synced)
        for call in self.unsynced:
            if call.name == "truncate" and survives():
                content = content[:call.number].ljust(call.number, b"\0")
            at, end = call.number, call.number + len(call.content)
            while at < end:
                stop = min(end, at - at % SECTOR + SECTOR)
                if survives():
                    content += bytes(max(0, stop - len(content)))
                    content[at:stop] = call.content[at - call.number:stop - call.number]
                at = stop
        return bytes(content)


class Disk:
    def __init__(self, folder):
        self.folder = folder
        # For each path, the files that it has stood for since its folder was synced.
        self.names = {folder / name: [File(content)] for name, content in files_in(folder).items()}

    def history(self, path):
        return self.names.setdefault(path, [None])

    def file(self, path):
        if not self.history(path)[-1]:
            self.history(path).append(File())
        return self.history(path)[-1]

    def apply(self, call):
        if call.name == "unlink":
            self.history(call.path).append(None)
        elif call.name == "rename":
            source = Path(call.content.decode())
            self.history(call.path).append(self.file(source))
            self.history(source).append(None)
        elif call.name != "sync":
            self.file(call.path).unsynced.append(call)
        elif call.path == self.folder:
            self.names = {path: files[-1:] for path, files in self.names.items()}
        else:
            file = self.file(call.path)
            file.synced, file.unsynced = file.content(lambda: True), []

    def after_cut(self, chance, survival):
        """Each unsynced change is kept with the probability `survival`."""
        def survives():
            return chance.random() < survival

        left = {}
        for path, (file, *later) in self.names.items():
            for other in later:
                file = other if survives() else file
            if file and path.parent == self.folder and path.match("worlds.*[!m]"):
                left[path.name] = file.content(survives)
        return left
