"""A client of views, which checks each batch as it swaps it in."""

import struct

from digging import edit, stroke
from harness import pb

FACES = [(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)]


def camera(at=(0, 0, 0), way=(1, 0, 0), **more):
    options = {"pixel_error": 32, "distance": 2000, **more}
    return pb.Camera(**dict(zip(["x", "y", "z", "forward_x", "forward_y", "forward_z"],
                                [*at, *way])), **options)


def groups(numbers, size):
    return list(zip(*[iter(numbers)] * size))


def ancestors(key):
    lod, x, y, z = key
    return [(lod + up, x >> up, y >> up, z >> up) for up in range(1, 11 - lod)]


class Watcher:
    def __init__(self, link, world="demo", tiles=None, **options):
        self.link, self.tiles = link, dict(tiles or {})
        self.batches, self.received, self.staged = [], [], []
        self.pays = True
        self.id = self.focus = link.send(open_view=pb.OpenView(world=world, **options))

    def move(self, **focus):
        self.focus = self.link.send(update_view=pb.UpdateView(view=self.id, **focus))

    def covering(self, key):
        return next((each for each in [key, *ancestors(key)] if each in self.tiles), None)

    def swap(self, batch):
        self.dropped = groups(batch.drops, 4)
        for key in self.dropped:
            del self.tiles[key]
        for tile in self.staged:
            self.tiles[tile.lod, tile.x, tile.y, tile.z] = tile
        for *key, mask in groups(batch.skirts, 5):
            self.tiles[tuple(key)].skirts = mask
        self.received += self.staged
        self.staged = []
        self.batches.append(batch)
        if self.pays and batch.bytes:
            self.link.send(update_view=pb.UpdateView(view=self.id, credit=batch.bytes))

    def take(self):
        reply = self.link.receive()
        assert not reply.HasField("error"), reply
        if reply.HasField("tile"):
            self.staged.append(reply.tile)
        if reply.HasField("batch"):
            self.swap(reply.batch)
        return reply

    def each_batch(self, until=lambda batch: batch.waiting == 0):
        while True:
            reply = self.take()
            if reply.HasField("batch"):
                yield reply.batch
                if reply.batch.focus == self.focus and until(reply.batch):
                    return

    def settle(self, *until):
        return list(self.each_batch(*until))[-1]

    def ask(self, **body):
        sent = self.link.send(**body)
        while (reply := self.take()).id != sent:
            pass
        return reply

    def reasons(self):
        report = self.ask(update_view=pb.UpdateView(view=self.id, report=True)).report
        return {tuple(key): reason for *key, reason in groups(report.tiles, 5)}

    def held(self, terrain_id):
        tiles = self.tiles.values()
        return pb.HeldTiles(
            keys=[number for key in self.tiles for number in key],
            hashes=[struct.unpack("<Q", tile.hash[:8].ljust(8, b"\0"))[0] for tile in tiles],
            sizes=[tile.size for tile in tiles], skirts=bytes(tile.skirts for tile in tiles),
            terrain_id=terrain_id, digest=self.batches[-1].digest)

    def check_seams(self):
        """No two tiles overlap, and both sides of each border between LODs have a skirt."""
        split = {above for key in self.tiles for above in ancestors(key)}
        assert not split & self.tiles.keys()
        for (lod, *at), tile in self.tiles.items():
            for face, step in enumerate(FACES if tile.hash else []):
                beside = (lod, *(a + b for a, b in zip(at, step)))
                if beside in split or self.covering(beside):
                    assert (tile.skirts >> face & 1) == (beside not in self.tiles), (lod, at, face)

    def check_content(self, link, world="demo"):
        keys = list(self.tiles)
        for first in range(0, len(keys), 4096):
            part = keys[first:first + 4096]
            for key, true in zip(part, link.tiles(world, part)):
                assert self.tiles[key].hash == (b"" if true.state == pb.TILE_AIR else true.hash)


def check_that_a_dig_ends_occlusion(viewer, digger):
    """A bore in solid rock is plugged near the camera, which rests while another client digs."""
    depth, end = -20016, (0, 5, 0, -20016 // 32)
    edit(digger, "demo", *(stroke((x, 16, depth), 9) for x in [0, 10, *range(40, 200, 10)]))
    view = camera((0, 16, depth), pixel_error=8, distance=300, occlusion=True)
    watcher = Watcher(viewer, camera=view, min_revision=1)
    watcher.settle()
    assert watcher.reasons()[watcher.covering(end)] == pb.REASON_OCCLUDED
    edit(digger, "demo", stroke((25, 16, depth), 18))
    watcher.settle(lambda batch: end in watcher.tiles and batch.waiting == 0)
    assert pb.REASON_OCCLUDED in watcher.reasons().values()
    watcher.check_seams()
    watcher.check_content(digger)
