"""Keep the entity ids of an earlier run."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from onefold.columns import as_hex, hash_text
from onefold.errors import OnefoldError
from onefold.match.entities import Entities
from onefold.match.records import Records
from onefold.reread import Sheet, locate


@dataclass(frozen=True)
class Previous:
    """An earlier bridge, laid against the present records."""

    ids: pl.Series  # every entity id that it holds
    held: pl.DataFrame  # `record` and `entity_id`, for the records that are still here

    @classmethod
    def of(cls, bridge: Sheet, records: Records, ids: str = "entity_id") -> "Previous":
        """`ids` is the column to carry over."""
        rows = bridge.select([ids, "source", "record_id"], "Give the bridge that an earlier run wrote.")
        for column in rows:
            if column.has_nulls():
                row = column.is_null().arg_true()[0] + 2
                raise OnefoldError(f"{bridge.label}, row {row}, has no {column.name}. Fill it in, or remove the row.")
        rows = rows.rename({ids: "entity_id"}).with_columns(
            pl.col("entity_id").str.strip_chars(), record=locate(records, rows["source"], rows["record_id"])
        )
        held = rows.filter(pl.col("record") >= 0)
        if held["record"].n_unique() < len(held):
            held = _once_each(held, bridge.label, records)
        if len(rows) and len(records) and held.is_empty():
            raise OnefoldError(
                f"{bridge.label} holds none of these records: it has {rows['source'][0]}:{rows['record_id'][0]} where "
                f"this run has {records.name(0)}. Name the sources as before with NAME=PATH, use the same --id, "
                "or leave out --previous."
            )
        return cls(rows["entity_id"].unique(), held.select("record", "entity_id"))

    def carry(self, entities: Entities) -> pl.Series:
        """An id for each entity. An earlier id goes where most of its records went, if that entity has none yet."""
        claims = (
            self.held.with_columns(entity=entities.of_record[self.held["record"].to_numpy()])
            .group_by("entity_id", "entity")
            .len()
        )
        heirs = _settle(claims)
        is_new = np.ones(len(entities), bool)
        is_new[heirs["entity"].to_numpy()] = False
        fresh = pl.DataFrame(
            {"entity_id": _unused(entities.ids.filter(is_new), self.ids), "entity": np.flatnonzero(is_new)}
        )
        return pl.concat([heirs, fresh], how="vertical_relaxed").sort("entity")["entity_id"]


def _once_each(held: pl.DataFrame, label: str, records: Records) -> pl.DataFrame:
    """Of the rows that lead to one record, those that spell its id exactly count, and they must agree."""
    exact = pl.col("record_id") == pl.lit(records.ids.gather(held["record"]))
    held = held.with_columns(exact=exact).filter(pl.col("exact") == pl.col("exact").any().over("record"))
    held = held.unique(["record", "entity_id"], maintain_order=True)
    if len(twice := held.filter(pl.col("record").is_duplicated()).sort("record", maintain_order=True)):
        raise OnefoldError(
            f"{label} puts {records.name(twice['record'][0])} in both {twice['entity_id'][0]} and "
            f"{twice['entity_id'][1]}. Give the bridge as it was written, with each record once."
        )
    return held


def _settle(claims: pl.DataFrame) -> pl.DataFrame:
    """Grant the largest claims first, one to each id and each entity. Ties go to the smaller id, old and then new."""
    unopposed = claims["entity_id"].is_unique() & claims["entity"].is_unique()
    opposed = claims.filter(~unopposed).sort("len", "entity_id", "entity", descending=[True, False, False])
    # Only merges and splits are left, and each grant depends on those before it.
    granted, taken = [], set[str | int]()
    for claim in opposed.select("entity_id", "entity").iter_rows():
        granted.append(taken.isdisjoint(claim))
        if granted[-1]:
            taken.update(claim)
    return pl.concat([claims.filter(unopposed), opposed.filter(pl.Series(granted, dtype=pl.Boolean))]).drop("len")


def _unused(fresh: pl.Series, earlier: pl.Series) -> pl.Series:
    """A fresh id derives from a member, so it may be one that the member's earlier entity took elsewhere."""
    while (clashes := fresh.is_in(earlier.implode()) | ~fresh.is_first_distinct()).any():
        fresh = as_hex(hash_text(fresh), fresh[0][0]).zip_with(clashes, fresh)
    return fresh
