"""Taking turns, medians, and the rows that come of them."""

import operator
from dataclasses import dataclass
from statistics import median
from typing import Callable, Mapping

RELATIONS = {"≥": operator.ge, "≤": operator.le, "<": operator.lt}


class BenchError(Exception):
    """A measurement cannot be trusted."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise BenchError(complaint)


@dataclass(frozen=True)
class Sample:
    """One turn of one contestant."""

    microseconds: float  # Of CPU, for each tile.
    amount: float  # What it made or served: the stage says in which unit.


Contestant = Callable[[], Sample]


def interleave(contestants: Mapping[str, Contestant], rounds: int) -> dict[str, Sample]:
    """Medians of turns taken in rotation, so that a drift in the machine's speed hits all alike.

    A first round warms caches and is not counted.
    """
    turns = [{name: run() for name, run in contestants.items()} for _ in range(rounds + 1)][1:]
    return {
        name: Sample(
            median(turn[name].microseconds for turn in turns),
            median(turn[name].amount for turn in turns),
        )
        for name in contestants
    }


@dataclass(frozen=True)
class Row:
    title: str
    unit: str
    karst: float
    peer_name: str = ""
    peer: float = 1  # Without a peer the result is Karst's figure itself.
    speedup: bool = False  # The result is the peer's figure over Karst's, not the reverse.
    target: tuple[str, float] | None = None  # A key of RELATIONS, and the result's bound.

    @property
    def result(self) -> float:
        return self.peer / self.karst if self.speedup else self.karst / self.peer

    @property
    def met(self) -> bool | None:
        return RELATIONS[self.target[0]](self.result, self.target[1]) if self.target else None
