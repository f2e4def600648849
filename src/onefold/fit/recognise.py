"""Decide what each column holds, from its header and a sample of its values."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from onefold.fields import KINDS, date, identifier
from onefold.fields.kind import BY_HEADER, FALLBACK, NO, Clues, header_words, share_of
from onefold.fields.spelling import LONGEST, is_blank, lower_ascii, words
from onefold.kernels.jit import each
from onefold.match.table import Table

SAMPLE = 500
ROW_KEY = re.compile(
    r"(rec|record|row|line|unique|source)? ?(id|key|uuid|guid|uid|pk|index|idx)"
    r"|(rec|record|row|line|sr) ?(no|num|number)?|unnamed 0"
)
BOOKKEEPING = re.compile(
    r"\b(created?|creation|updated?|modified|changed|loaded|imported|exported|inserted|ingested|timestamp|etl|batch"
    r"|source|dataset|cluster|version|checksum|last (seen|login)|(entity|match) id|notes?|comments?|remarks?)\b"
)
PERSONAL = re.compile(rf"\b({date.BIRTH}|gender|sex|age|ssn|e ?mail|mobile)\b")


@dataclass
class Guess:
    """What one column of one source is taken for."""

    column: str
    header: str  # as words
    sample: pl.Series  # a cell for each sampled row, in lower-case ASCII
    filled: float
    kind: str = "text"
    sureness: int = FALLBACK
    left_out: str | None = None
    clues: Clues = field(init=False)


def find_row_key(table: Table, evidence: Collection[str]) -> str | None:
    """A column that is plainly a row key: filled, unique, and named like one or counting the rows."""

    def plainness(name: str) -> int:
        header = header_words(name)
        if ROW_KEY.fullmatch(header):
            return 3 if header == "id" else 2
        if re.search(rf"\b({identifier.ISSUED})\b", header):
            return 0
        numbers = table.columns[name].values.cast(pl.Int64, strict=False)
        counts_rows = len(table) > 2 and not numbers.has_nulls() and numbers.max() == len(table) and numbers.min() == 1
        return int(counts_rows or re.search(r"(\b|_)(id|key|uuid|guid)$", header) is not None)

    ranked = sorted((-plainness(name), name) for name in table.columns if table.is_key(name) and name not in evidence)
    return ranked[0][1] if ranked and ranked[0][0] else None


def _sample(table: Table, names: Sequence[str]) -> list[Guess]:
    """The same distinct rows, whatever order the file has."""
    hashes = table.row_hashes(names)
    few = np.flatnonzero(hashes <= np.uint64(2**64 // max(1, len(table) // (20 * SAMPLE)) - 1))
    if len(np.unique(hashes[few])) < SAMPLE:
        few = np.arange(len(table))
    rows = few[np.unique(hashes[few], return_index=True)[1][:SAMPLE]]
    guesses = []
    for name in sorted(names):
        column = table.columns[name]
        cells = column.take(rows).rows().str.head(LONGEST)
        cells = lower_ascii(cells.set(is_blank(cells).fill_null(False), None)).str.strip_chars()
        guesses.append(Guess(name, header_words(name), cells, column.filled / max(len(table), 1)))
    return guesses


def _evidence(table: Table, guess: Guess) -> pl.Series:
    """The sampled cells, or for a sparse column some of its values."""
    cells = guess.sample.drop_nulls()
    if len(cells) < 20:
        column = table.columns[guess.column]
        values = column.values.gather(np.argsort(column.hashes)[:SAMPLE]).str.head(LONGEST)
        values = lower_ascii(values.filter(~is_blank(values))).str.strip_chars()
        cells = values if len(values) > len(cells) else cells
    return cells.filter(cells != "")


def recognise(tables: Sequence[Table], skipped: Sequence[set[str]]) -> list[list[Guess]]:
    """A guess for each column that is not skipped. Columns with one header are judged together."""
    guesses = [
        _sample(table, [name for name in table.columns if name not in skip])
        for table, skip in zip(tables, skipped, strict=True)
    ]
    personal = any(PERSONAL.search(guess.header) for own in guesses for guess in own)
    by_header: dict[str, list[tuple[Table, Guess]]] = {}
    for table, own in zip(tables, guesses, strict=True):
        for guess in own:
            by_header.setdefault(guess.header or guess.column, []).append((table, guess))

    evidence = [pl.concat([_evidence(table, guess) for table, guess in alike]) for alike in by_header.values()]
    all_clues = [
        Clues(alike[0][1].header, cells, cells.n_unique() / max(len(cells), 1), personal)
        for alike, cells in zip(by_header.values(), evidence, strict=True)
    ]
    # Kind by kind, so that each kind's patterns are compiled once.
    verdicts = each(lambda kind: [kind.recognise(c) if len(c.sample) else NO for c in all_clues], KINDS.values())
    for alike, clues, votes in zip(by_header.values(), all_clues, zip(*verdicts, strict=True), strict=True):
        header, cells = clues.header, clues.sample
        sureness = max(votes)
        kind = list(KINDS)[votes.index(sureness)] if sureness else "text"
        for table, guess in alike:
            guess.clues, guess.kind, guess.sureness = clues, kind, sureness
            if not len(cells) or not guess.filled:
                guess.left_out = "empty"
            elif ROW_KEY.fullmatch(header) and (table.is_key(guess.column) or header == "id"):
                guess.left_out = "row key"
            elif BOOKKEEPING.search(header) and (sureness < BY_HEADER or kind in ("date", "identifier")):
                guess.left_out = "bookkeeping"
    for own in guesses:
        _mark_repeats([guess for guess in own if not guess.left_out])
    return guesses


def _mark_repeats(guesses: list[Guess]) -> None:
    """Leave out a column that copies another, or free text that only strings others together."""
    seen: dict[tuple[str | None, ...], str] = {}
    cleaned = {guess.column: words(guess.sample) for guess in guesses}
    for guess in sorted(guesses, key=lambda guess: -guess.sureness):
        cells = cleaned[guess.column]
        if cells.n_unique() > 3 and (first := seen.setdefault(tuple(cells), guess.column)) != guess.column:
            guess.left_out = f"repeats {first}"
    known = [
        cleaned[guess.column]
        for guess in guesses
        if KINDS[guess.kind].comparisons != KINDS["title"].comparisons and guess.sureness >= BY_HEADER
    ]
    if len(known) < 2:
        return
    elsewhere = pl.select(pl.concat_str(known, separator=" ", ignore_nulls=True)).to_series().str.split(" ")
    for guess in guesses:
        if guess.kind == "text" and not guess.left_out and guess.sample.count() >= 10:
            own_words = cleaned[guess.column].str.split(" ").list.set_difference(elsewhere).list.len()
            if share_of(own_words.drop_nulls() == 0) >= 0.9:
                guess.left_out = "repeats other columns"
