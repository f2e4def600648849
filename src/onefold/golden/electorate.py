"""The records of each entity, and the count of their votes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from onefold.kernels import voting
from onefold.kernels.jit import Array


@dataclass(frozen=True)
class Electorate:
    """A seat is a place in `members`. Seats are in an order that settles ties the same way for any order of rows."""

    members: Array  # records, entity by entity
    sizes: Array

    @classmethod
    def of(cls, entity_of: Array, ordered_records: Array) -> Self:
        seats = entity_of.take(ordered_records).astype(np.int64)
        seats <<= 32
        seats |= np.arange(len(seats), dtype=np.int32)
        seats.sort()
        return cls(ordered_records.take(seats.astype(np.int32)), np.bincount(entity_of).astype(np.int32))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.sizes, dtype=np.int32) - self.sizes

    @cached_property
    def firsts(self) -> Array:
        """The first record of each entity."""
        return self.members.take(self.starts)

    @cached_property
    def entities(self) -> Array:
        """Of each seat."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    def only(self, entities: Array) -> Self:
        sizes = self.sizes.take(entities)
        shifts = np.repeat(self.starts.take(entities) - (np.cumsum(sizes) - sizes), sizes)
        return type(self)(self.members.take(shifts + np.arange(len(shifts))), sizes)

    def elect(self, votes: Array, quality: Array) -> Array:
        """Each entity's seat with the most frequent vote, then the highest quality; -1 if all abstain."""
        seats, winners = np.arange(len(votes), dtype=np.int32), np.empty(len(self), np.int32)
        tally = np.zeros(votes.max(initial=0) + 1, np.int32)
        voting.elect(seats, np.cumsum(self.sizes, dtype=np.int64), votes, quality, tally, winners)
        return winners

    def of_the_best(self, votes: Array, merit: Array) -> Array:
        """The votes of those with most merit among each entity's voters. The others abstain."""
        merit = np.where(votes >= 0, merit, -np.inf)
        return np.where(merit == np.maximum.reduceat(merit, self.starts)[self.entities], votes, -1)
