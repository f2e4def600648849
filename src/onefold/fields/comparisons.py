"""The ways to compare two values: their levels by name, and the tags that each needs beside a value's text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from onefold.columns import as_bytes, hash_text
from onefold.fields.person import formal_names
from onefold.kernels import levels as lv
from onefold.kernels import texts
from onefold.kernels.jit import Array


class Tags(NamedTuple):
    counts: Array  # for each value
    tags: Array
    weights: Array


class Level(NamedTuple):
    name: str
    slips: float = 0.0  # its part of the cases where one thing's records neither agree nor plainly differ
    chance: float = 1.0  # among strangers, as a multiple of the chance of exact agreement
    by_share: bool = True  # whether it says more for a rare value


def no_tags(values: pl.Series) -> Tags:
    return Tags(np.zeros(len(values), np.int32), np.empty(0, np.uint32), np.empty(0, np.float32))


def name_tags(values: pl.Series, nicknames: pl.DataFrame) -> Tags:
    """The formal names that a name can stand for, with weight 1 if only after mending a slip."""
    names = values.to_frame("name").with_row_index()
    known = names.join(nicknames, on="name").with_columns(slips=0.0)
    unknown = names.join(known, on="name", how="anti").filter(pl.col("name").str.len_bytes().is_between(3, 12))
    mended = _with_a_letter_less(unknown).join(_slips_of_known_names(), on="short").with_columns(slips=1.0)
    found = pl.concat(part.select("index", "formal", "slips") for part in (known, mended)).unique().sort("index")
    counts = np.bincount(found["index"].to_numpy(), minlength=len(values)).astype(np.int32)
    return Tags(counts, hash_text(found["formal"]).astype(np.uint32), found["slips"].to_numpy().astype(np.float32))


def _with_a_letter_less(names: pl.DataFrame) -> pl.DataFrame:
    """Each name, and each way to drop a letter from it. Names one slip apart have one of these in common."""
    name, at = pl.col("name"), pl.col("at")
    places = names.with_columns(at=pl.int_ranges(name.str.len_bytes() + 1)).explode("at")
    shorter = places.with_columns(short=name.str.slice(0, at) + name.str.slice(at + 1))
    return shorter.filter(pl.col("short").str.len_bytes() >= 3).drop("name", "at")


@cache
def _slips_of_known_names() -> pl.DataFrame:
    return _with_a_letter_less(formal_names())


def _split(kernel: Callable[[Array, Array, Array, Array], int]) -> Callable[[pl.Series], Tags]:
    def tags(values: pl.Series) -> Tags:
        text, lengths = as_bytes(values)
        counts, found = np.empty(len(values), np.int32), np.empty(len(text) + len(values), np.uint32)
        total = kernel(text, lengths, counts, found)
        return Tags(counts, found[:total].copy(), np.ones(total, np.float32))

    return tags


def _figures(*columns: pl.Series) -> Tags:
    weights = np.column_stack([column.cast(pl.Float32, strict=False).fill_null(0).to_numpy() for column in columns])
    return Tags(np.full(len(weights), len(columns), np.int32), np.zeros(weights.size, np.uint32), weights.ravel())


def day_numbers(dates: pl.Series) -> pl.Series:
    return dates.str.pad_end(8, "1").str.to_date("%Y%m%d", strict=False).cast(pl.Int32)


word_tags, gram_tags = _split(texts.split_words), _split(texts.split_grams)


@dataclass(frozen=True)
class Comparison:
    name: str
    code: int
    levels: Mapping[int, Level]
    tags: Callable[[pl.Series], Tags] = no_tags
    vocabulary: str | None = None  # which of the field's tables of token counts weighs its tags

    @property
    def graded(self) -> bool:
        return lv.FIRST_GRADE in self.levels


def _named(**middle: tuple[int, float, float]) -> dict[int, Level]:
    """Levels between `same` and `different`, each as its code, slips and chance."""
    levels = {
        code: Level(name.replace("_", " "), slips, chance, by_share=code not in (lv.VAGUE, lv.NEAR))
        for name, (code, slips, chance) in middle.items()
    }
    return {lv.EXACT: Level("same"), **levels, lv.DIFFERS: Level("different", by_share=False)}


def _grades(label: Callable[[float], str]) -> dict[int, Level]:
    steps = lv.GRADES - 1
    names = [*(label(grade / steps) for grade in range(steps)), "same"]
    return {lv.FIRST_GRADE + grade: Level(name, by_share=False) for grade, name in reversed(list(enumerate(names)))}


def _gaps(scale: tuple[float, float], unit: str, factor: float = 1) -> dict[int, Level]:
    finest, widest = scale

    def label(grade: float) -> str:
        gap = factor * finest * (widest / finest) ** (1 - grade)
        return f"within {float(f'{gap:.2g}'):g}{unit}" if grade else "far apart"

    return _grades(label)


_ALIKE = _grades(lambda grade: f"{grade:.0%} alike")
_ALL = (
    Comparison("equal", lv.EQUAL, _named()),
    Comparison(
        "name",
        lv.NAME,
        _named(
            nickname=(lv.ALIAS, 0.2, 1),
            typo=(lv.TYPO, 0.45, 0.5),
            rival_spelling=(lv.RIVAL, 0.04, 0.5),
            part=(lv.PARTIAL, 0.08, 1),
            similar=(lv.SIMILAR, 0.1, 3),
            initial=(lv.VAGUE, 0.08, 1),
            swapped=(lv.SWAPPED, 0.05, 1),
        ),
    ),
    Comparison(
        "code",
        lv.CODE,
        _named(
            one_in_common=(lv.ALIAS, 0.2, 1),
            typo=(lv.TYPO, 0.48, 5),
            last_digit_differs=(lv.RIVAL, 0.07, 2),
            part=(lv.PARTIAL, 0.15, 1),
            two_typos=(lv.SIMILAR, 0.1, 30),
        ),
    ),
    Comparison(
        "date",
        lv.DATE,
        _named(
            day_and_month_swapped=(lv.ALIAS, 0.2, 1),
            typo=(lv.TYPO, 0.5, 25),
            one_part_differs=(lv.PARTIAL, 0.15, 90),
            two_typos=(lv.SIMILAR, 0.04, 400),
            weeks_apart=(lv.NEAR, 0.04, 30),
            same_year=(lv.VAGUE, 0.07, 20),
        ),
    ),
    Comparison(
        "street",
        lv.STREET,
        _named(
            typo=(lv.TYPO, 0.5, 1),
            part=(lv.PARTIAL, 0.25, 2),
            similar=(lv.SIMILAR, 0.1, 2),
            same_road=(lv.NEAR, 0.15, 50),
        ),
    ),
    Comparison(
        "numbers",
        lv.NUMBERS,
        _named(some_missing=(lv.PARTIAL, 0.4, 1), some_differ=(lv.SIMILAR, 0.1, 1), on_one_side=(lv.NEAR, 0.5, 5)),
    ),
    Comparison("grams", lv.GRAMS, _ALIKE, gram_tags, "grams"),
    Comparison("words", lv.WORDS, _ALIKE, word_tags, "words"),
    Comparison("contained", lv.CONTAINED, _ALIKE, word_tags, "words"),
    Comparison("function", lv.GIVEN, _ALIKE),
    Comparison("amount", lv.AMOUNT, _gaps(lv.AMOUNT_SCALE, "%", 100), _figures),
    Comparison("days", lv.DAYS, _gaps(lv.DAYS_SCALE, " days"), lambda dates: _figures(day_numbers(dates))),
    Comparison("years", lv.YEARS, _gaps(lv.YEARS_SCALE, " years"), _figures),
    Comparison(
        "distance",
        lv.DISTANCE,
        _gaps(lv.DISTANCE_SCALE, " km"),
        lambda places: _figures(*places.str.splitn(" ", 2).struct.unnest()),
    ),
)
COMPARISONS = {comparison.name: comparison for comparison in _ALL}
