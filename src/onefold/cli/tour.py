"""What the demo prints: the summary, an example, and what to try next."""

import shlex
from pathlib import Path

import polars as pl

from onefold import sample
from onefold.result import Result

EXAMPLE_SIZE = 3


def tour(result: Result, out: Path) -> str:
    first, *_, last = _example(result.bridge)
    folder = shlex.quote(str(out))
    return f"""{result}
{result.written}

For example:
{result.explain(first)}

Next:
  See the report       open {out / "report.html"} in a browser
  Ask why              onefold explain {folder} {first} {last}
  See the sample       onefold profile {shlex.quote(str(sample.path()))}
  Use your own files   onefold resolve customers.csv billing.xlsx --out out"""


def _example(bridge: pl.DataFrame) -> list[str]:
    """The records of a small entity that is sure, though they differ most."""
    entities = bridge.group_by("entity_id").agg(
        records=pl.col("source") + ":" + pl.col("record_id"),
        sure=pl.col("score").min() > 0.99,
        variety=pl.sum_horizontal(pl.col(pl.String).drop_nulls().n_unique()),
    )
    small = pl.col("records").list.len().is_between(2, EXAMPLE_SIZE)
    return entities.filter(small).sort("sure", "variety", "entity_id")["records"][-1].to_list()
