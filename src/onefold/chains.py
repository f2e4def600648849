"""The shortest way from one record to another, for showing how two came together."""

from collections import defaultdict, deque
from collections.abc import Sequence


def shortest_chain(pairs: Sequence[tuple[int, int]], start: int, end: int) -> list[int]:
    """The places in `pairs` of the steps from `start` to `end`, which the pairs must connect."""
    neighbours = defaultdict(list)
    for place, (left, right) in enumerate(pairs):
        neighbours[left].append((right, place))
        neighbours[right].append((left, place))
    # Searching from the end leaves each step pointing forward.
    onward, waiting = {end: (end, -1)}, deque([end])
    while start not in onward:
        here = waiting.popleft()
        for there, place in neighbours[here]:
            if there not in onward:
                onward[there] = here, place
                waiting.append(there)
    chain = []
    while start != end:
        start, place = onward[start]
        chain.append(place)
    return chain
