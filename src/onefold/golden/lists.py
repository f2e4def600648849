"""The rule `all`: every different value of an entity, with the sources that hold it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.golden.ballots import Ballot
from onefold.golden.electorate import Electorate
from onefold.golden.outcome import Outcome, trace
from onefold.match.records import Records


def all_values(ballots: Sequence[Ballot], electorate: Electorate, records: Records) -> list[Outcome]:
    """JSON lists, the commonest value first. The columns of an address list the same records in the same order."""
    members, votes = electorate.members, [ballot.votes() for ballot in ballots]
    choices = {f"choice {at}": own.choices[members] for at, own in enumerate(votes)}
    seats = pl.DataFrame(
        {
            "entity": electorate.entity_of[members],
            "record": members,
            "source": records.source_names.gather(members),
            "quality": np.sum([own.quality[own.cells[members]] for own in votes], axis=0),
            **choices,
        }
    )
    listed = (
        seats.filter(pl.max_horizontal(list(choices)) >= 0)
        .sort("quality", descending=True, maintain_order=True)
        .group_by("entity", *choices, maintain_order=True)
        .agg(pl.col("record").first(), pl.len(), sources=pl.col("source").unique().sort())
        .sort("entity", "len", descending=[False, True], maintain_order=True)
    )
    nothing = Outcome(
        pl.repeat(None, len(electorate), dtype=pl.String, eager=True), np.full(len(electorate), -1), "all"
    )
    outcomes = []
    for ballot in ballots:
        values = ballot.typed(listed["record"].to_numpy())
        lists = (
            listed.with_columns(value=values)
            .with_columns(item=pl.struct("value", "sources").struct.json_encode())
            .group_by("entity", maintain_order=True)
            .agg(pl.col("item").str.join(","), pl.col("value").count())
            .filter(pl.col("value") > 0)
        )
        origins = trace(listed["entity"].to_numpy(), listed["record"].to_numpy(), values, "all")
        outcomes.append(nothing.amended(lists["entity"].to_numpy(), "[" + lists["item"] + "]", origins))
    return outcomes


def listed_alone(values: pl.Series) -> pl.Series:
    """Lists of one value that no source holds."""
    item = pl.struct("value", sources=pl.lit([], pl.List(pl.String))).struct.json_encode()
    return values.to_frame("value").select("[" + item + "]").to_series()
