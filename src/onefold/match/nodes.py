"""Nodes: the distinct standardised records, in an order that depends on their content alone."""

from dataclasses import dataclass

import numpy as np

from onefold.columns import combine, hash_rows
from onefold.errors import OnefoldError
from onefold.kernels.buckets import NODE_MASK
from onefold.kernels.jit import Array, each
from onefold.match.records import Records
from onefold.match.standardise import Fields


@dataclass(frozen=True)
class Nodes:
    columns: Fields  # with a row for every node
    of_record: Array
    records: Array  # every record, node by node
    copies: Array  # how many records each node stands for
    spellings: Array  # 2 if they were typed in more than one way, and so confirm each other; else 1
    firsts: Array  # one of them
    sides: Array  # the node's source if that is duplicate-free, else -1

    def __len__(self) -> int:
        return len(self.copies)


def collapse(records: Records, columns: Fields, alone: Array) -> Nodes:
    """Make identical records one node, unless their source is duplicate-free or they are marked `alone`."""
    count = len(records)
    if count > NODE_MASK:
        raise OnefoldError(f"{count:,} records are more than one run can hold. The limit is {NODE_MASK:,}.")
    sides, as_typed = records.sides, records.hashes_as_typed()
    separate = alone | (sides >= 0)
    content = combine(hash_rows(columns, count), separate.astype(np.uint64))
    order = np.argsort(content)
    repeats = np.flatnonzero(np.diff(content[order]) == 0)
    places = np.union1d(repeats, repeats + 1)
    tied = order[places]
    order[places] = tied[np.lexsort((records.identities[tied], as_typed[tied], content[tied]))]

    starts = np.ones(count, bool)
    starts[repeats + 1] = separate[order[repeats + 1]]
    of_record = np.empty(count, np.int32)
    of_record[order] = np.cumsum(starts, dtype=np.int32) - 1
    firsts = order[starts].astype(np.int32)
    spellings = np.ones(len(firsts), np.int32)
    spellings[of_record[tied[as_typed[tied] != as_typed[firsts[of_record[tied]]]]]] = 2
    return Nodes(
        columns=dict(zip(columns, each(lambda column: column.take(firsts), columns.values()), strict=True)),
        of_record=of_record,
        records=order.astype(np.int32),
        copies=np.diff(np.flatnonzero(starts), append=count).astype(np.int32),
        spellings=spellings,
        firsts=firsts,
        sides=sides[firsts],
    )
