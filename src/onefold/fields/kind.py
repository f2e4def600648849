"""What a kind of field must say about itself."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl
from anyascii import anyascii

Parts = dict[str, pl.Series]  # cleaned values by kind: a full name gives a given name and a surname


def header_words(header: str) -> str:
    """'D.O.B.' as 'dob', 'addrLine1' as 'addr line 1', and an IRI by its last part."""
    tail = re.split("[/#]", header.rstrip("/#"))[-1] if "://" in header else header
    tail = re.sub(r"(?<=\b\w)\.", "", tail).replace("#", " number ")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)", " ", tail)
    return " ".join(re.findall("[a-z0-9]+", anyascii(spaced).lower()))


@dataclass(frozen=True)
class Clues:
    """What is known of a column when its kind is chosen."""

    header: str  # as `header_words` gives it
    sample: pl.Series  # filled cells in lower-case ASCII
    distinct: float  # different values per filled cell, in the sample
    personal: bool  # whether the table has a column, such as a birth date, that only people have

    def says(self, pattern: str) -> bool:
        """Whether the header holds these whole words."""
        return re.search(rf"\b(?:{pattern})\b", self.header) is not None

    def share(self, pattern: str) -> float:
        """The share of the sample that holds a pattern."""
        return share_of(self.sample.str.contains(pattern))

    @cached_property
    def words(self) -> float:
        """The mean number of words in a value."""
        return float((self.sample.str.count_matches(r"\S+")).sum()) / len(self.sample)


def share_of(flags: pl.Series) -> float:
    return float(flags.sum()) / max(len(flags), 1)


# How sure a kind is that a column is its own. The surest kind gets the column.
NO, FALLBACK, BY_VALUES, BY_HEADER, CERTAIN = range(5)


def verdict(header: bool, fits: float, tells: float = 0.0) -> int:
    """By the header if the values allow it, or by values that could be nothing else."""
    return BY_HEADER if header and fits >= 0.5 else BY_VALUES if tells >= 0.7 else NO


@dataclass(frozen=True)
class Kind:
    name: str
    clean: Callable[[pl.Series, str | None], Parts]  # distinct values and their style
    recognise: Callable[[Clues], int] = lambda clues: NO
    style: Callable[[pl.Series], str | None] = lambda sample: None  # what single values cannot tell: day or month first
    styles: tuple[str, ...] = ()
    joiner: str | None = " "  # between several columns; with None the first filled one is used
    filler: str | None = None  # a pattern for cleaned values that mean nothing

    comparisons: tuple[str, ...] = ("code",)  # none if the kind only yields other kinds
    keys: tuple[str, ...] = ("exact",)  # ways to bucket it
    group: str | None = None  # kinds of one group tell much the same, and count about once
    partner: str | None = None  # the kind whose column it gets typed into

    # Starting weights: how often two records of one thing agree or plainly differ, and how often strangers agree.
    agrees: float = 0.8
    differs: float = 0.1
    chance: float = 0.01
    shared: Mapping[str, float] = field(default_factory=dict)  # by look-alike: the chance of having it in common
    own: bool = False  # a value belongs to one entity or a few, so one that many strangers hold is a placeholder
    strength: float = 1.0  # bits that agreement adds for things, which are matched against similar things


def single(name: str, clean: Callable[[pl.Series], pl.Series]) -> Callable[[pl.Series, str | None], Parts]:
    """The `clean` of a kind that has no styles and yields only itself."""
    return lambda values, style: {name: clean(values)}
