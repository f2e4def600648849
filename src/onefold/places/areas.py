"""The area that each record names, and a key for each that survives untidy typing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from onefold.columns import Column, overlay
from onefold.config import check_choice
from onefold.engines.local import Prepared
from onefold.fields import KINDS
from onefold.fields.kind import header_words
from onefold.fields.spelling import blank_out, is_blank
from onefold.kernels.jit import Array
from onefold.model import Layout

_REGIONS = (r"state|province|region", r"country( code)?")  # headers


class Areas(NamedTuple):
    table: pl.DataFrame  # `area` as typed, its `key`, and the `state` and `country` beside it
    of_record: Array  # a row of the table


def is_postcode(name: str, layouts: Sequence[Layout]) -> bool:
    readings = (reading for layout in layouts for reading in layout.readings)
    named = re.search(r"\b(zip|post ?code|postal)", header_words(name))
    return bool(named) or any(r.kind == "postcode" and name in (r.field, *r.columns) for r in readings)


def city_keys(names: pl.Series) -> pl.Series:
    return KINDS["city"].clean(names, None)["city"]


def keys(values: pl.Series, name: str, postcode: bool) -> pl.Series:
    """In a column called Sector, `7`, `07`, `7.0`, `Sec-7` and `Sector 7` are one area."""
    if postcode:
        return KINDS["postcode"].clean(values, None)["postcode"]
    word = header_words(name).partition(" ")[0]
    short_forms = "|".join(word[:end] for end in range(len(word), 2, -1))
    text = city_keys(values.str.replace(r"\.0$", "")).str.replace(rf"^(?:{short_forms}) ?(?:no )?(\d)", "$1")
    return text.str.replace_all(r"\b0+(\d)", "$1")


def read(prepared: Prepared, name: str, postcode: bool, with_regions: bool) -> Areas:
    """A record that names no area has a row with a null key."""
    records = prepared.records
    columns = {"area": _area(prepared, name)}
    for part, pattern in zip(("state", "country"), _REGIONS, strict=True):
        headers = [
            next((c for c in layout.columns if with_regions and re.fullmatch(pattern, header_words(c))), None)
            for layout in records.layouts
        ]
        columns[part] = records.column(headers)
    codes = pl.DataFrame({part: column.codes for part, column in columns.items()})
    distinct = codes.with_row_index("first").unique(list(columns), keep="first").with_row_index("row")
    of_record = codes.join(distinct, on=list(columns), maintain_order="left")["row"].to_numpy()
    table = pl.DataFrame({part: column.take(distinct["first"].to_numpy()).rows() for part, column in columns.items()})
    table = pl.DataFrame([blank_out(column, is_blank(column)) for column in table])
    return Areas(table.with_columns(key=keys(table["area"], name, postcode).replace("", None)), of_record)


def _area(prepared: Prepared, name: str) -> Column:
    """The column of that name or field in each source, or else the part that was taken out of an address."""
    records = prepared.records

    def header(layout: Layout) -> str | None:
        named = [column for column in layout.columns if column.casefold() == name.casefold()]
        return next(iter(named + [r.columns[0] for r in layout.readings if r.field in fields]), None)

    fields = {name} | {r.field for own in records.layouts for r in own.readings if r.columns == (name,)} - {"record"}
    headers = list(map(header, records.layouts))
    if not any(headers):
        known = {*prepared.fields, *(column for layout in records.layouts for column in layout.columns)}
        check_choice("places.area", name, sorted(known))
    pieces = [records.column(headers), *(prepared.fields[field] for field in sorted(fields & prepared.fields.keys()))]
    return overlay([(0, piece) for piece in pieces], len(records))
