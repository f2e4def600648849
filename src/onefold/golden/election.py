"""Choose the record that supplies a column, or all the columns of an address."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from onefold.columns import look_up
from onefold.golden.ballots import Ballot, Votes
from onefold.golden.electorate import Electorate
from onefold.kernels.jit import Array

Merit = Callable[[Array, Sequence[Votes]], Array]  # of some records, given their votes


def by_length(records: Array, votes: Sequence[Votes]) -> Array:
    return np.sum([own.length for own in votes], axis=0)


def _quality_as_a_whole(votes: Sequence[Votes], voters: Electorate) -> Array:
    """The best record agrees with the commonest value in most columns, and then is the most complete."""
    quality = np.zeros(len(voters.members), np.int32)
    for own in votes:
        favourites = look_up(own.choice, voters.elect(own.choice, own.quality))
        agrees = (own.choice >= 0) & (own.choice == favourites[voters.entities])
        quality += own.quality + (agrees.astype(np.int32) << 16)
    return quality


def _count(ballots: Sequence[Ballot], voters: Electorate, merit: Merit | None) -> Array:
    votes = [ballot.votes(voters.members) for ballot in ballots]
    quality = _quality_as_a_whole(votes, voters) if len(votes) > 1 else votes[0].quality
    merits = None if merit is None else merit(voters.members, votes)
    seats = np.full(len(voters), -1, np.int32)
    for own in votes:
        choice = own.choice if merits is None else voters.of_the_best(own.choice, merits)
        seats = np.where(seats >= 0, seats, voters.elect(choice, quality))
    return look_up(voters.members, seats)


class Election:
    """Most entities have one record, or records that agree, so votes are counted only for the rest."""

    def __init__(self, electorate: Electorate) -> None:
        self.electorate = electorate

    @cached_property
    def _rivals(self) -> tuple[Array, Array, Array]:
        """Each record that is not its entity's first: its entity, itself, and that first record."""
        voters = self.electorate
        later = np.ones(len(voters.members), bool)
        later[voters.starts] = False
        entities = np.repeat(np.arange(len(voters), dtype=np.int32), voters.sizes - 1)
        return entities, voters.members[later], voters.firsts.take(entities)

    def _divided(self, ballots: Sequence[Ballot]) -> Array:
        entities, others, firsts = self._rivals
        divided = np.zeros(len(self.electorate), bool)
        for ballot in ballots:
            divided[entities.compress(ballot.cells.take(others) != ballot.cells.take(firsts))] = True
        return divided

    def winners(self, ballots: Sequence[Ballot], merit: Merit | None = None) -> Array:
        """Each entity's record with most merit, then the commonest value, then the most complete; -1 for no value.

        Of several ballots, the first that an entity fills decides.
        """
        firsts = self.electorate.firsts
        unfilled = np.bitwise_and.reduce([ballot.cells.take(firsts) >> 31 for ballot in ballots])
        winners = firsts | unfilled
        contested = np.flatnonzero(self._divided(ballots) if merit is None else self.electorate.sizes > 1)
        if len(contested):
            winners[contested] = _count(ballots, self.electorate.only(contested), merit)
        return winners
