"""karstd is killed at random moments amid edits, forks and deletions, and loses none of them."""

import itertools
import random
import threading
from contextlib import suppress

import pytest
from digging import any_stroke, edit, history
from google.protobuf.message import DecodeError
from harness import FULL, cube, pb
from storing import check, rows

FLAGS = "--edit-cache-mb", 8, "--disk-cache-mb", 0, "--idle-worlds", 2
WORLDS_MAX = 6


class Player:
    """It keeps each world's acknowledged edits, and repeats what a kill left unanswered."""

    def __init__(self):
        self.chance, self.numbers = random.Random(3), itertools.count()
        self.logs, self.unanswered = {"demo": []}, {}

    def plan(self):
        name, choice = self.chance.choice(sorted(self.logs)), self.chance.random()
        if choice < 0.25 and len(self.logs) < WORLDS_MAX:
            last = len(self.logs[name])
            at = self.chance.choice([last] * 3 + [self.chance.randint(0, min(last, 30))])
            fork = pb.ForkWorld(name=f"w{next(self.numbers)}", source=name, revision=at)
            return [{"fork_world": fork}]
        if choice < 0.4 and len(self.logs) > 2:
            return [{"delete_world": pb.DeleteWorld(name=name)}]
        return [{"edit": pb.Edit(world=self.chance.choice(sorted(self.logs)),
                                 id=str(next(self.numbers)), strokes=[any_stroke(self.chance)])}
                for _ in range(8)]

    def note(self, request, reply):
        if "edit" in request:
            assert reply.HasField("edited"), reply
            log = self.logs[request["edit"].world]
            log.append(reply.edited.record)
            log.sort(key=lambda record: record.revision)
        elif fork := request.get("fork_world"):
            assert reply.HasField("world"), reply
            self.logs[fork.name] = self.logs[fork.source][:fork.revision]
        else:
            assert reply.error.code in (0, pb.ERROR_NO_WORLD), reply
            del self.logs[request["delete_world"].name]

    def take_turn(self, link):
        """Returns False once the server has gone."""
        requests = list(self.unanswered.values()) or self.plan()
        self.unanswered = dict(zip(link.ids, requests))
        for number, request in self.unanswered.items():
            link.send(id=number, **request)
        while self.unanswered and (reply := link.receive()):
            self.note(self.unanswered.pop(reply.id), reply)
        return not self.unanswered

    def check_heads(self, link):
        """Only a world with an unanswered request may have more, or be gone."""
        heads = {world.name: world.revision
                 for world in link.call(list_worlds=pb.ListWorlds()).worlds.worlds}
        requests = [body for request in self.unanswered.values() for body in request.values()]
        unsure = {body.world if isinstance(body, pb.Edit) else body.name for body in requests}
        assert heads.keys() - unsure == self.logs.keys() - unsure
        for name in self.logs.keys() - unsure:
            assert heads[name] == len(self.logs[name])


@pytest.mark.any_store
def test_acknowledged_changes_survive_kills_and_retries_apply_once(start, store):
    player = Player()
    for _ in range(1000 if FULL else 12):
        server = start(*FLAGS)
        link = server.link()
        player.check_heads(link)
        threading.Timer(player.chance.uniform(0.002, 0.08), server.process.kill).start()
        with suppress(OSError, DecodeError):
            while player.take_turn(link):
                pass
        server.process.communicate()
        server.stop()
    server = start(*FLAGS)
    link = server.link()
    assert player.take_turn(link)
    player.check_heads(link)
    assert all(history(link, name) == log for name, log in player.logs.items())
    assert rows(server)[0] == len({record.id for log in player.logs.values() for record in log})
    check(server, store)
    for name, log in player.logs.items():
        link.create(f"{name}-again")
        for record in log:
            assert edit(link, f"{name}-again", *record.strokes).digest == record.digest
        assert link.hashes(name, cube(4)) == link.hashes(f"{name}-again", cube(4))
