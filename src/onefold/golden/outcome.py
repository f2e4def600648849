"""One column of the master, and where each of its values came from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from onefold.kernels.jit import Array

TRACE = pl.Schema({"entity": pl.Int32, "record": pl.Int32, "value": pl.String, "rule": pl.String})


def trace(entities: Array, records: Array, values: pl.Series, rule: str) -> pl.DataFrame:
    """A row for each value and a record that it came from. A record of -1 is none."""
    table = pl.DataFrame({"entity": entities, "record": records, "value": values})
    return table.drop_nulls("value").with_columns(rule=pl.lit(rule)).cast(TRACE)


@dataclass(frozen=True)
class Outcome:
    values: pl.Series  # by entity
    winners: Array  # by entity: the record that `rule` chose, or -1
    rule: str
    amendments: tuple[pl.DataFrame, ...] = ()  # traces of other origins; a later one replaces an earlier

    def amended(self, entities: Array, values: pl.Series, origins: pl.DataFrame) -> Self:
        if not len(entities):
            return self
        return replace(
            self, values=self.values.clone().scatter(entities, values), amendments=(*self.amendments, origins)
        )

    def gaps(self) -> Array:
        return np.flatnonzero(self.values.is_null().to_numpy())

    def origins(self) -> pl.DataFrame:
        table = trace(np.arange(len(self.values)), self.winners, self.values, self.rule)
        for later in self.amendments:
            table = pl.concat([table.join(later, on="entity", how="anti", maintain_order="left"), later])
        return table
