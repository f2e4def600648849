"""Which member of each entity supplies a golden value."""

from onefold.kernels.jit import Array, kernel


@kernel
def elect(members: Array, ends: Array, votes: Array, quality: Array, tally: Array, winners: Array) -> None:
    """The most frequent vote wins, then the highest quality, then the first member. A negative vote abstains.

    `members` lists the records entity by entity, and `ends` says where each entity stops. `tally` is all zeros.
    """
    start = 0
    for entity in range(len(ends)):
        records = members[start : ends[entity]]
        for record in records:
            if votes[record] >= 0:
                tally[votes[record]] += 1
        best, winners[entity] = -1, -1
        for record in records:
            if votes[record] >= 0:
                merit = (int(tally[votes[record]]) << 32) | quality[record]
                if merit > best:
                    best, winners[entity] = merit, record
        for record in records:
            if votes[record] >= 0:
                tally[votes[record]] = 0
        start = ends[entity]
