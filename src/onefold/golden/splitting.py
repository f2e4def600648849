"""Cut names and addresses as they were typed, at the places where standardising finds their parts."""

import polars as pl

from onefold.fields import KINDS
from onefold.fields.address import LETTERED_POSTCODE
from onefold.fields.spelling import words

NAME_PARTS = ("given_name", "middle_name", "surname", "suffix")
UNSPACED_NAME = r"^\s*([\p{Han}\p{Hangul}])\s*((?:[\p{Han}\p{Hangul}]\s*){1,3})$"  # the family name comes first
LAST_POSTCODE = rf"(?is)^(.*[,\s])({LETTERED_POSTCODE}|\d{{4,6}}(?:-\d{{4}})?)\b(\D*)$"


def _clean(kind: str, values: pl.Series) -> pl.DataFrame:
    return pl.DataFrame(KINDS[kind].clean(values, None))


def _pieces(text: pl.Series, pattern: str, beside: pl.DataFrame) -> pl.DataFrame:
    """A row for each `piece` of each `row` of text, with its `place` there."""
    table = beside.with_columns(piece=text.str.extract_all(pattern)).with_row_index("row").explode("piece")
    return table.with_columns(pl.col("piece").str.strip_chars(), place=pl.int_range(pl.len()).over("row"))


def _rejoined(pieces: pl.DataFrame, rows: int, separator: str, **wanted: pl.Expr) -> pl.DataFrame:
    parts = {name: pl.col("piece").filter(test).str.join(separator) for name, test in wanted.items()}
    table = pl.DataFrame({"row": pl.int_range(rows, dtype=pl.UInt32, eager=True)})
    table = table.join(pieces.group_by("row").agg(**parts), on="row", how="left", maintain_order="left")
    return table.select(pl.exclude("row").replace("", None))


def split_name(names: pl.Series) -> pl.DataFrame:
    """A name that cannot be cut, such as an organisation's, goes whole into the surname."""
    clean = _clean("full_name", names)
    pieces = _pieces(names.str.replace_all(r"\([^)]*\)", " "), r"[^\s,]+", clean)
    pieces = pieces.with_columns(
        word=words(pieces["piece"]).str.extract(r"^(\S+)"), ending=_clean("suffix", pieces["piece"])["suffix"]
    )
    word = pl.col("word")
    given = ((word == pl.col("given_name")) & word.is_first_distinct()).fill_null(False)
    surname = word.is_in(pl.col("surname").str.split(" ")) & ~given
    middle = word.is_in(pl.col("middle_name").str.split(" ")) & ~given & ~surname
    suffix = pl.col("ending") == pl.col("suffix")
    cut = _rejoined(pieces, len(names), " ", given_name=given, middle_name=middle, surname=surname, suffix=suffix)

    uncut = cut["surname"].is_null() | clean.get_column("organisation", default=names.clear(len(names))).is_not_null()
    family, own = names.str.extract_groups(UNSPACED_NAME).struct.unnest()
    cut = cut.select(pl.when(~uncut & family.is_null()).then(pl.all()))
    return cut.with_columns(pl.col("given_name").fill_null(own), pl.col("surname").fill_null(family.fill_null(names)))


def split_address(addresses: pl.Series, keep_city: bool) -> pl.DataFrame:
    """The street is all that comes before the city, and the region is the piece after it."""
    clean = _clean("street", addresses)
    nothing = addresses.clear(len(addresses))
    city, has_code = clean.get_column("city", default=nothing), clean.get_column("postcode", default=nothing)
    postcode = addresses.str.extract(LAST_POSTCODE, 2).zip_with(has_code.fill_null("") != "", nothing)
    rest = addresses.zip_with(postcode.is_null(), addresses.str.replace(LAST_POSTCODE, "$1,$3"))

    pieces = _pieces(rest, r"[^,;\n]*[^,;\s][^,;\n]*", pl.DataFrame({"city": city}))
    pieces = pieces.with_columns(as_city=_clean("city", pieces["piece"])["city"])
    place = pl.col("place")
    city_place = place.filter((pl.col("as_city") == pl.col("city")) & (place > 0)).first()
    street = (place < city_place + keep_city).fill_null(True)
    cut = _rejoined(
        pieces, len(addresses), ", ", street=street, city=place == city_place, region=place == city_place + 1
    )
    whole = (cut["city"].is_null() & postcode.is_null()) | cut["street"].is_null()
    return cut.with_columns(street=addresses.zip_with(whole, cut["street"]), postcode=postcode)
