"""What each record offers for one column of the master."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from onefold.columns import Column, gather, look_up, overlay
from onefold.fields.spelling import is_blank
from onefold.golden.columns import MasterColumn
from onefold.kernels.jit import Array
from onefold.match.preparation import filled
from onefold.match.records import Records
from onefold.match.standardise import Fields
from onefold.model.preparation import Preparation


class Votes(NamedTuple):
    """Of some records."""

    choice: Array  # equal for spellings of one value; -1 for none
    length: Array
    quality: Array


@dataclass(frozen=True)
class Ballot:
    values: pl.Series  # as typed
    cells: Array  # of each record: a place in `values`, or -1 for none, a blank word or a placeholder
    meanings: Array | None  # of each record, if the column fills a field: its standardised value

    @classmethod
    def of(cls, column: MasterColumn, records: Records, fields: Fields, preparation: Preparation, aside: Array) -> Self:
        """`aside` lists the records that were set aside, and so have no standardised values."""
        sources = zip(records.starts.tolist(), records.tables, column.originals, strict=False)
        typed = overlay([(at, filled(table, name, preparation)) for at, table, name in sources if name], len(records))
        if column.field not in fields:
            return cls(typed.values, _unless_blank(typed.values, typed.codes), None)
        meanings = fields[column.field].codes
        if len(aside):
            cells, meanings = _unless_blank(typed.values, typed.codes[aside]), meanings.copy()
            meanings[aside] = np.where(cells >= 0, cells + len(fields[column.field].values), -1)
        return cls(typed.values, typed.codes | (meanings >> 31), meanings)

    def typed(self, records: Array) -> pl.Series:
        """The cells of some records, where -1 is no record."""
        return gather(self.values, self.cells.take(records) | (records >> 31))

    def votes(self, records: Array) -> Votes:
        cells = self.cells.take(records)
        # Text is slow to inspect, so only the values in question are.
        used = np.zeros(len(self.values) + 1, bool)
        used[cells] = True
        places = np.cumsum(used, dtype=np.int32).take(cells) - 1 | (cells >> 31)
        values = self.values.filter(used[:-1])

        # Longer is more complete; then mixed case beats capitals, and accents their absence.
        length = values.str.len_chars().to_numpy().astype(np.int32)
        accented = values.str.len_bytes().to_numpy() > length
        quality = length.clip(max=1000) * 4 + values.str.contains(r"\p{Lu}\p{Ll}").to_numpy() * np.int32(2) + accented
        if self.meanings is None:
            choice = look_up(Column.of(values.str.strip_chars().str.to_lowercase()).codes, places)
        else:
            choice = self.meanings.take(records) | (cells >> 31)
        return Votes(choice, look_up(length, places, 0), look_up(quality, places, 0))


def _unless_blank(values: pl.Series, codes: Array) -> Array:
    blank = is_blank(values).to_numpy()
    return np.where(look_up(blank, codes, True), -1, codes) if blank.any() else codes
