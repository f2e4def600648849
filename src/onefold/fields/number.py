"""Amounts, counts and coordinates."""

import polars as pl

from onefold.fields.kind import BY_HEADER, CERTAIN, FALLBACK, NO, Clues, Kind, Parts, verdict
from onefold.fields.spelling import lower_ascii

STYLES = ("decimal-point", "decimal-comma")
AMOUNT = r"amount|price|cost|total|value|sum|balance|fee|salary|wages?|income|revenue|betrag|preis|prix|montant"
LATITUDE, LONGITUDE = "lat|latitude", "lon|lng|long|longitude"
# Three digits after a lone mark could be thousands; anything else shows which mark is the decimal one.
SHOWS_COMMA = r"\.\d{3},\d|,(?:\d{1,2}|\d{4,})\D*$|\.\d{3}\.\d{3}|\b0,\d|\d{4},\d"
SHOWS_POINT = r",\d{3}\.\d|\.(?:\d{1,2}|\d{4,})\D*$|,\d{3},\d{3}|\b0\.\d|\d{4}\.\d"


def _decimal_mark(sample: pl.Series) -> str | None:
    commas, points = sample.str.contains(SHOWS_COMMA).sum(), sample.str.contains(SHOWS_POINT).sum()
    return None if commas == points else STYLES[commas > points]


def _as_text(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.String).str.strip_suffix(".0")


def _number(values: pl.Series, style: str | None) -> Parts:
    text = pl.col("text")
    comma = text.str.contains(SHOWS_COMMA) | (~text.str.contains(SHOWS_POINT) & pl.lit(style == "decimal-comma"))
    figure = text.str.extract(r"(\d(?:[\d.,']| \d{3})*|[.,]\d+)").str.replace_all("[' ]|[.,]$", "")
    plain = (
        pl.when(comma)
        .then(figure.str.replace_all(".", "", literal=True).str.replace(",", "."))
        .otherwise(figure.str.replace_all(",", ""))
    )
    sign = pl.when(text.str.contains(r"^[^\d]*-[^\da-z]*\d|^\s*\(.*\)\s*$|\d-\s*$")).then(-1).otherwise(1)
    clock = r"^\s*(\d+) ?(?::|m(?:in)? ?)(\d\d?) ?(?:s|sec)?\s*$"
    seconds = text.str.extract(clock, 1).cast(pl.Float64) * 60 + text.str.extract(clock, 2).cast(pl.Float64)
    number = pl.coalesce(
        seconds,
        text.str.extract(r"^\s*(-?[\d.]+e[-+]?\d+)\s*$").cast(pl.Float64, strict=False),
        plain.cast(pl.Float64, strict=False) * sign,
    ).clip(-1e30, 1e30)
    return {"number": _as_text(pl.DataFrame({"text": lower_ascii(values)}).select(number).to_series())}


def _is_number(clues: Clues) -> int:
    numeric = clues.share(r"^[-+(]?([a-z]{1,3}|\W{1,2})? ?-?\d[\d.,' ]*(:\d\d|m \d+|e[-+]?\d+)? ?([a-z]{1,4}|\W)?$")
    if numeric >= 0.6 and clues.says(AMOUNT):
        return BY_HEADER
    return FALLBACK if numeric >= 0.7 else NO


def _coordinates(values: pl.Series, style: str | None) -> Parts:
    """Latitude then longitude, except in well-known text, which has them the other way round."""
    number = r"(-?\d{1,3}(?:[.,]\d+)?)"
    text = values.str.replace(rf"(?i)^\s*point\s*\(\s*{number}\s+{number}", "$2 $1")
    text = text.str.replace_all(r"(?i)([\d.]+)\s*°?\s*[sw]\b", "-$1").str.replace_all(r"(?i)°|[ne]\b", "")
    north, east = (
        part.str.replace(",", ".").cast(pl.Float64, strict=False).round(5)
        for part in text.str.extract_groups(rf"{number}[,; ]+{number}").struct.unnest()
    )
    return {"coordinates": _as_text(north) + " " + _as_text(east)}


def _is_coordinates(clues: Clues) -> int:
    if clues.says(f"{LATITUDE}|{LONGITUDE}") and clues.share(r"^-?\d{1,3}([.,]\d+)?$") >= 0.7:
        return CERTAIN
    pairs = clues.share(r"^(point ?)?\(?-?\d{1,3}\.\d{2,}[,; ]+-?\d{1,3}\.\d{2,}\)?$")
    return CERTAIN if verdict(False, 0, pairs) else NO


KINDS = (
    Kind(
        "coordinates",
        _coordinates,
        _is_coordinates,
        filler="^0 0$",
        comparisons=("distance",),
        keys=("cell",),
        group="address",
        agrees=0.4,
        chance=0.0001,
        shared={"relative": 1.0},
        strength=4,
    ),
    Kind(
        "number",
        _number,
        _is_number,
        _decimal_mark,
        STYLES,
        comparisons=("amount",),
        keys=("exact", "band"),
        group="other",
        agrees=0.5,
        differs=0.3,
        chance=0.05,
    ),
)
