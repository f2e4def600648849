"""Cleaning steps that several kinds share. Each works on a whole series of distinct values."""

import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from importlib import resources

import polars as pl
from anyascii import anyascii

VOCABULARY = tomllib.loads(resources.files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))
LONGEST = 600  # characters of a value that are compared


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, longest first."""
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


BLANK = rf"^(?i-u:\s*{any_of(map(pl.escape_regex, VOCABULARY['blanks']))}\s*)$"


def where(values: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply a costly change only to the values that hold a pattern."""
    places = values.str.contains(pattern).arg_true()
    return values.clone().scatter(places, change(values.gather(places))) if len(places) else values


def in_python(change: Callable[[str], str]) -> Callable[[pl.Series], pl.Series]:
    return lambda values: pl.Series([change(value) for value in values.to_list()], dtype=pl.String)


def lower_ascii(values: pl.Series) -> pl.Series:
    romanise = in_python(lambda value: anyascii(unicodedata.normalize("NFC", value)))
    return where(values, r"[^\x00-\x7f]", romanise).str.to_lowercase()


def words(values: pl.Series) -> pl.Series:
    """Lower-case ASCII letters and digits, with one space between words."""

    def squeeze(untidy: pl.Series) -> pl.Series:
        return untidy.str.replace_all("['`]", "").str.replace_all("[^a-z0-9]+", " ")

    return where(lower_ascii(values), "[^a-z0-9 ]|  ", squeeze).str.strip_chars(" ")


def replace_words(values: pl.Series, replacements: Mapping[str, str]) -> pl.Series:
    # Each word gets a space of its own on both sides, so that neighbours can both be replaced.
    padded = " " + values.str.replace_many([" "], ["  "]) + " "
    replaced = padded.str.replace_many({f" {old} ": f" {new} " for old, new in replacements.items()})
    return replaced.str.replace_many(["  "], [" "]).str.strip_chars(" ")


def is_blank(values: pl.Series) -> pl.Series:
    """Words that stand for no value."""
    return values.str.contains(BLANK)


def blank_out(values: pl.Series, unwanted: pl.Series) -> pl.Series:
    return values.set(unwanted.fill_null(False), None) if unwanted.any() else values


def as_set(values: pl.Series, separator: str, clean: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Clean each of the several values in a cell, and join them in order with bars."""
    places = values.str.contains(separator).arg_true()
    cleaned = clean(values)
    if not len(places):
        return cleaned
    items = values.gather(places).str.replace_all(separator, "\x00").str.split("\x00").list.head(8)
    parts = pl.DataFrame({"place": places, "item": items}).explode("item")
    parts = parts.with_columns(item=clean(blank_out(parts["item"], is_blank(parts["item"]))))
    kept = pl.col("item").filter(pl.col("item") != "")
    sets = parts.group_by("place").agg(kept.unique().sort().str.join("|"))
    return cleaned.scatter(sets["place"], sets["item"])
