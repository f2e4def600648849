"""From the sources' own columns to fields of clean values."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
import polars as pl

from onefold.columns import Column, overlay
from onefold.fields import KINDS, part_name
from onefold.fields.spelling import LONGEST, VOCABULARY, as_set, blank_out, is_blank
from onefold.kernels.jit import each
from onefold.match.table import Table
from onefold.model import Field, Layout, Reading

Fields = dict[str, Column]  # by field, with a row for every record of every source


def _cells(column: Column, kind: str) -> pl.Series:
    values = column.values.str.head(LONGEST)
    blank = is_blank(values)
    if KINDS[kind].comparisons == ("name",):
        blank &= ~values.is_in(VOCABULARY["blank_names"])
    return blank_out(values, blank)


def _read(table: Table, reading: Reading) -> list[tuple[str, Column]]:
    """The kinds that one reading yields, each with its values."""
    kind, columns = KINDS[reading.kind], [table.columns[name] for name in reading.columns]
    if len(columns) == 1:
        column, raw = columns[0], _cells(columns[0], kind.name)
    else:
        cells = [part.recoded(_cells(part, kind.name)).rows() for part in columns]
        joined = pl.concat_str(cells, separator=kind.joiner, ignore_nulls=True) if kind.joiner else pl.coalesce(cells)
        column = Column.of(pl.select(joined).to_series())
        raw = column.values
    parts = []
    for part, values in kind.clean(raw, reading.style).items():
        if values.null_count() < len(values):
            filler = KINDS[part].filler
            parts.append((part, column.recoded(blank_out(values, values.str.contains(filler)) if filler else values)))
    return parts


def standardise(tables: Sequence[Table], layouts: Sequence[Layout]) -> tuple[Fields, dict[str, str]]:
    """Every field that the layouts fill, and its kind."""
    starts = list(accumulate(map(len, tables), initial=0))
    jobs = [(at, reading) for at, layout in enumerate(layouts) for reading in layout.readings]
    results = each(lambda job: _read(tables[job[0]], job[1]), jobs)
    found = [(starts[at], reading, *part) for (at, reading), parts in zip(jobs, results, strict=True) for part in parts]
    pieces: dict[str, list[tuple[int, Column]]] = {}
    kinds: dict[str, str] = {}
    # A field's own column beats a part of another's.
    for start, reading, kind, column in sorted(found, key=lambda piece: piece[2] != piece[1].kind):
        name = part_name(reading.field, reading.kind, kind)
        if kinds.setdefault(name, kind) == kind:
            pieces.setdefault(name, []).append((start, column))
    return {name: overlay(pieces[name], starts[-1]) for name in sorted(pieces)}, kinds


def _without(column: Column, placeholders: Sequence[str]) -> Column:
    if not placeholders:
        return column
    if not column.values.str.contains("|", literal=True).any():
        return column.without(column.values.is_in(placeholders).to_numpy())
    return column.recoded(as_set(column.values, r"\|", lambda values: blank_out(values, values.is_in(placeholders))))


def for_model(columns: Fields, fields: Iterable[Field], records: int) -> Fields:
    """Exactly a model's fields, with its placeholders as missing."""
    empty = Column(pl.Series(dtype=pl.String), np.empty(0, np.uint64), np.full(records, -1, np.int32))
    return {field.name: _without(columns.get(field.name, empty), field.placeholders) for field in fields}
