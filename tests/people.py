"""Invented records whose entities are known, and ways to look at a result."""

import itertools
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import make_titles
import polars as pl
from make_people import COLUMNS, Population
from score import compare

import onefold

# None of these names or places is among those that `crowd` draws from.
ODILE = {
    "first_name": "Odile",
    "last_name": "Quennevault",
    "gender": "F",
    "dob": "1971-03-19",
    "street": "48 Tamarisk Rd",
    "city": "Ulverby",
    "postcode": "40417",
    "phone": "5025550117",
    "email": "odile.q@example.org",
}
TOBIAH = {
    "first_name": "Tobiah",
    "last_name": "Wrzesniak",
    "gender": "M",
    "dob": "1958-11-27",
    "street": "1903 Kestrel Ave",
    "city": "Ixworth",
    "postcode": "83265",
    "phone": "2085550164",
    "email": "twrzesniak@example.net",
}


@cache
def _generated() -> pl.DataFrame:
    rows = [[str(entity), *row] for entity, row in itertools.islice(Population(6000, 3).rows(), 6000)]
    frame = pl.DataFrame(rows, schema=["entity", *COLUMNS], orient="row").select(pl.all().replace("", None))
    return frame.with_columns(id=pl.format("r{}", pl.int_range(pl.len())))


def crowd(records: int = 400, start: int = 0) -> pl.DataFrame:
    """Households of people, with duplicates, slips, gaps and placeholders. There are 6,000 records to take from."""
    return _generated().slice(start, records).select("id", *COLUMNS)


def strangers(records: int) -> pl.DataFrame:
    """One record each of people who all have different surnames and homes."""
    once = _generated().unique("entity", keep="first", maintain_order=True)
    once = once.filter(pl.col("last_name").str.to_lowercase().is_first_distinct())
    # A son with his father's name, typed the wrong way round, would slip through.
    once = once.filter(pl.concat_str("postcode", pl.col("street").str.extract(r"\d+", 0)).is_first_distinct())
    return once.head(records).select("id", *COLUMNS)


@cache
def true_entities() -> dict[str, str]:
    return dict(_generated().select("id", "entity").iter_rows())


@cache
def shops(titles: int = 200, seed: int = 1) -> dict[str, pl.DataFrame]:
    """Two lists of product titles. Ids that end in the same number are the same product."""
    return {
        shop: pl.DataFrame([(f"{shop}{entity}", title) for entity, title in rows], ["id", "title"], orient="row")
        for shop, rows in make_titles.lists(titles, seed).items()
    }


def table(**records: Mapping[str, str | None]) -> pl.DataFrame:
    """Records by id."""
    rows = [{"id": key, **record} for key, record in records.items()]
    return pl.DataFrame(rows, dict.fromkeys((name for row in rows for name in row), pl.String))


def among(others: pl.DataFrame, **records: Mapping[str, str | None]) -> pl.DataFrame:
    return pl.concat([others, table(**records)], how="diagonal")


def only(record: Mapping[str, str], *columns: str) -> dict[str, str]:
    return {column: record[column] for column in columns}


def entity_of(result: onefold.Result) -> dict[str, str]:
    return dict(result.bridge.select("record_id", "entity_id").iter_rows())


def groups(result: onefold.Result) -> set[frozenset[str]]:
    return set(map(frozenset, result.bridge.group_by("entity_id").agg("record_id")["record_id"].to_list()))


def together(result: onefold.Result, *records: str) -> bool:
    found = entity_of(result)
    return len({found[record] for record in records}) == 1


def accuracy(result: onefold.Result) -> dict[str, float]:
    """Of a result for records from `crowd`."""
    found = entity_of(result)
    return compare({record: true_entities()[record] for record in found}, found)


def assert_same(result: onefold.Result, expected: onefold.Result) -> None:
    """The same entities, ids, scores and golden records, in whatever order of rows and columns."""
    for name in ("bridge", "master"):
        ours, theirs = getattr(result, name), getattr(expected, name)
        assert sorted(ours.columns) == sorted(theirs.columns)
        assert set(ours.select(theirs.columns).rows()) == set(theirs.rows()), name


def config_file(folder: Path, text: str) -> Path:
    path = folder / "onefold.toml"
    path.write_text(text, encoding="utf-8")
    return path
