"""Refuse answers that cannot all be true."""

from collections.abc import Iterable, Sequence

import numpy as np

from onefold.chains import shortest_chain
from onefold.decisions.answers import Answer
from onefold.decisions.binding import Bound
from onefold.errors import OnefoldError
from onefold.kernels.linking import connect
from onefold.match.records import Records


def contradiction(
    answers: Iterable[Answer],
    fault: str = "These answers contradict each other",
    remedy: str = "Change or clear one of them.",
) -> OnefoldError:
    return OnefoldError("\n".join([f"{fault}:", *(f"  {answer}" for answer in answers), remedy]))


def check(bound: Sequence[Bound], records: Records) -> None:
    for one in bound:
        if one.left == one.right:
            raise contradiction([one.answer], "This answer names one record twice", "Correct an id, or clear it.")
    same = [one for one in bound if one.answer.same]
    pairs = [(one.left, one.right) for one in same]
    ends, groups = np.array(pairs, np.int32).reshape(-1, 2), np.arange(len(records), dtype=np.int32)
    connect(ends[:, 0].copy(), ends[:, 1].copy(), groups)

    def joining(start: int, end: int) -> list[Answer]:
        return [same[place].answer for place in shortest_chain(pairs, start, end)]

    for one in bound:
        if not one.answer.same and groups[one.left] == groups[one.right]:
            raise contradiction([*joining(one.left, one.right), one.answer])
    seats: dict[tuple[int, int], int] = {}
    for record in np.unique(ends).tolist():
        source = records.sources[record]
        holder = seats.setdefault((groups[record], source), record)
        if holder != record and records.layouts[source].duplicate_free:
            raise contradiction(
                joining(holder, record),
                f"{records.layouts[source].source} is duplicate-free, "
                f"but {records.name(holder)} and {records.name(record)} would be one entity",
                "Change or clear an answer, or run without --duplicate-free.",
            )
