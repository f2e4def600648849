"""Nodes: the distinct standardised records, in an order that depends on their content alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onefold.columns import combine, hash_rows
from onefold.errors import OnefoldError
from onefold.kernels.buckets import NODE_MASK
from onefold.kernels.jit import Array
from onefold.match.standardise import Fields


@dataclass(frozen=True)
class Nodes:
    columns: Fields  # with a row for every node
    of_record: Array
    records: Array  # every record, node by node
    copies: Array  # how many records each node stands for
    firsts: Array  # one of them
    sides: Array  # the node's source if that is duplicate-free, else -1

    def __len__(self) -> int:
        return len(self.copies)


def collapse(columns: Fields, identities: Array, sources: Array, duplicate_free: Sequence[bool], alone: Array) -> Nodes:
    """Make identical records one node, unless their source is duplicate-free or they are marked `alone`.

    `identities` are hashes of source and record id. They only order records of equal content.
    """
    count = len(identities)
    if count > NODE_MASK:
        raise OnefoldError(f"{count:,} records are more than one run can hold. The limit is {NODE_MASK:,}.")
    sides = np.where(np.array(duplicate_free, bool)[sources], sources, -1).astype(np.int32)
    separate = alone | (sides >= 0)
    content = combine(hash_rows(columns, count), separate.astype(np.uint64))
    records = np.argsort(content)
    repeats = np.flatnonzero(np.diff(content[records]) == 0)
    tied = np.union1d(repeats, repeats + 1)
    records[tied] = records[tied][np.lexsort((identities[records[tied]], content[records[tied]]))]

    starts = np.ones(count, bool)
    starts[repeats + 1] = separate[records[repeats + 1]]
    of_record = np.empty(count, np.int32)
    of_record[records] = np.cumsum(starts, dtype=np.int32) - 1
    firsts = records[starts]
    return Nodes(
        {name: column.take(firsts) for name, column in columns.items()},
        of_record,
        records.astype(np.int32),
        np.diff(np.flatnonzero(starts), append=count).astype(np.int32),
        firsts.astype(np.int32),
        sides[firsts],
    )
