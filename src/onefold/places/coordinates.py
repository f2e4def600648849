"""The user's own table of areas and their coordinates."""

from pathlib import Path

import polars as pl

from onefold.errors import OnefoldError
from onefold.fields.kind import header_words
from onefold.places.areas import keys
from onefold.reread import Sheet

_AXES = {"latitude": (90, ("latitude", "lat")), "longitude": (180, ("longitude", "lon", "lng", "long"))}


def read(path: Path, name: str, postcode: bool) -> pl.DataFrame:
    """`key`, `place`, `latitude` and `longitude`. The areas are in the column called `name`, or else the first."""
    sheet = Sheet.read(path, "places.table")
    headers = {header_words(header): header for header in sheet.frame.columns}
    axes = {
        axis: next((headers[spelling] for spelling in spellings if spelling in headers), "")
        for axis, (_, spellings) in _AXES.items()
    }
    others = [header for header in sheet.frame.columns if header not in axes.values()]
    if not others or not all(axes.values()):
        raise OnefoldError(
            f"places.table: {sheet.label} needs a column of areas, a latitude and a longitude. "
            f"It has {', '.join(sheet.frame.columns)}."
        )
    places = sheet.frame[headers.get(header_words(name), others[0])]
    degrees = {axis: _degrees(sheet, header, _AXES[axis][0]) for axis, header in axes.items()}
    table = pl.DataFrame({"key": keys(places, name, postcode), "place": places, **degrees}).drop_nulls()
    table = table.unique(["key", *axes], maintain_order=True)
    if len(twice := table.filter(pl.col("key").is_duplicated())):
        raise OnefoldError(f"places.table: {sheet.label} puts {twice['place'][0]!r} in two places. Keep one of them.")
    return table


def _degrees(sheet: Sheet, header: str, most: int) -> pl.Series:
    cells = sheet.frame[header]
    degrees = cells.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    if len(wrong := (cells.is_not_null() & ~(degrees.abs() <= most).fill_null(False)).arg_true()):
        raise OnefoldError(
            f"places.table: {sheet.label}, row {wrong[0] + 2}, has {cells[wrong[0]]!r} as its {header}. "
            f"Give degrees from -{most} to {most}."
        )
    return degrees
