"""The entities most worth a look, each with a few of its records."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from onefold.engines.local import Resolution
from onefold.golden.columns import MasterColumn, master_columns
from onefold.kernels.jit import Array
from onefold.kernels.linking import RULED
from onefold.match.entities import as_probability
from onefold.match.records import Records
from onefold.outputs import summary
from onefold.outputs.words import short

MOST_ENTITIES, MOST_RECORDS, MOST_COLUMNS, CELL_LENGTH = 5, 6, 10, 120


class Cell(NamedTuple):
    text: str
    odd: bool  # whether it differs from the usual value among the records shown


class Row(NamedTuple):
    name: str
    cells: list[Cell]
    at_join: bool


class Join(NamedTuple):
    """The link that made two entities one."""

    score: float
    records: list[int]


class Example(NamedTuple):
    id: str
    size: int
    join: Join | None
    columns: list[str]
    rows: list[Row]


class Notable(NamedTuple):
    largest: list[Example]
    weakest: list[Example]


def notable(found: Resolution, entity_ids: pl.Series, sizes: Array, most: int = MOST_ENTITIES) -> Notable:
    several = np.flatnonzero(sizes > 1)
    largest, weakest = several[_lowest(-sizes[several], most)].tolist(), _weakest_joins(found, most)
    wanted = np.zeros(len(sizes), bool)
    wanted[[*largest, *weakest]] = True
    candidates = np.flatnonzero(wanted.take(found.entities.of_record))
    columns = _evidence_columns(found) if len(candidates) else []

    def example(entity: int, join: Join | None = None) -> Example:
        members = candidates[found.entities.of_record[candidates] == entity]
        # Chosen by identity, so that the order of the rows plays no part.
        some = members[_lowest(found.records.identities[members], MOST_RECORDS)].tolist()
        ends = join.records if join else []
        shown = list(dict.fromkeys(ends + some))[:MOST_RECORDS]
        return Example(entity_ids[entity], len(members), join, *_table(found.records, columns, shown, ends))

    return Notable([example(entity) for entity in largest], [example(*each) for each in weakest.items()])


def _lowest(values: Array, most: int) -> Array:
    """The places of the lowest values, in order, without sorting the rest. Of equals, the first."""
    if len(values) <= most:
        return np.argsort(values, kind="stable")
    bound = np.partition(values, most)[most]
    places = np.concatenate([np.flatnonzero(values < bound), np.flatnonzero(values == bound)[:most]])
    return places[np.argsort(values[places], kind="stable")[:most]]


def _weakest_joins(found: Resolution, most: int) -> dict[int, Join]:
    """By entity, the weakest first. What a rule or a person has settled is not in doubt."""
    links = found.linked.links
    merges = np.flatnonzero((links["turn"] > 0) & (links["odds"] < RULED))
    weak = links[merges[_lowest(links["whole"][merges], 20 * most)]]
    joins: dict[int, Join] = {}
    for link, score in zip(weak, as_probability(weak["whole"]).tolist(), strict=True):
        ends = found.nodes.firsts[[link["left"], link["right"]]].tolist()
        if len(joins) < most:
            joins.setdefault(int(found.entities.of_record[ends[0]]), Join(score, ends))
    return joins


def _evidence_columns(found: Resolution) -> list[MasterColumn]:
    uses = [summary.uses(found, layout) for layout in found.model.layouts]
    return [
        column
        for column in master_columns(list(found.model.layouts))
        if any(name and used[name] for name, used in zip(column.originals, uses, strict=True))
    ]


def _table(
    records: Records, columns: Sequence[MasterColumn], shown: Sequence[int], ends: Sequence[int]
) -> tuple[list[str], list[Row]]:
    """Headers and rows, without the columns that none of these records fills."""
    filled: list[tuple[str, list[Cell]]] = []
    for column in columns:
        if len(filled) < MOST_COLUMNS and any(values := [_value(records, column, record) for record in shown]):
            usual = Counter(filter(None, values)).most_common(1)[0][0]
            filled.append((column.name, [Cell(short(value, CELL_LENGTH), value != usual) for value in values]))
    rows = [
        Row(records.name(record), [cells[at] for _, cells in filled], record in ends) for at, record in enumerate(shown)
    ]
    return [name for name, _ in filled], rows


def _value(records: Records, column: MasterColumn, record: int) -> str:
    source = records.sources[record]
    name = column.originals[source]
    return (name and records.tables[source].frame[name][record - int(records.starts[source])]) or ""
