"""The user's own steps on a source's cells: placeholders, fills, equivalents, and rows that are set aside."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from onefold.columns import Column, look_up, overlay
from onefold.config import check_choice
from onefold.errors import OnefoldError
from onefold.fields.spelling import is_blank, words
from onefold.kernels.jit import Array
from onefold.match.records import Records
from onefold.match.table import Table
from onefold.model import Layout, Model
from onefold.model.preparation import ColumnSteps, Preparation

NO_STEPS = ColumnSteps()
AMPERSAND = {"&": "and", "&amp;": "and"}
# A word inside one of these is no word, so only a column's own equivalents reach it.
CODES = ("email", "url", "phone", "identifier")


def check(model: Model, records: Records) -> None:
    """Refuse steps that name a column which no source has, in this run or in those that the model remembers."""
    headers = [layout.columns for layout in (*records.layouts, *model.layouts)]
    for name, steps in model.prepare.columns.items():
        check_choice("prepare.columns", name, sorted({header for own in headers for header in own}))
        beside = sorted({header for own in headers if name in own for header in own} - {name})
        for other in steps.fill_from:
            check_choice(f"prepare.columns.{name}.fill_from", other, beside)
        if steps.append is not None:
            check_choice(f"prepare.columns.{name}.append", steps.append, beside)
    for name, nicknames in model.prepare.nicknames.items():
        if not words(pl.Series([name, *nicknames])).str.contains(r"^\S+$").all():
            raise OnefoldError(f"prepare.nicknames.{name}: each name must be one word. Use equivalents for a phrase.")


def _bare(values: pl.Series) -> pl.Series:
    """Letters and digits alone, unless there are none."""
    letters = words(values).str.replace_all(" ", "", literal=True)
    return letters.zip_with(letters != "", values.str.strip_chars())


def _without_placeholders(table: Table, name: str, preparation: Preparation) -> Column:
    column = table.columns[name]
    placeholders = preparation.placeholders + preparation.columns.get(name, NO_STEPS).placeholders
    if not placeholders:
        return column
    return column.without(_bare(column.values).is_in(_bare(pl.Series(placeholders)).implode()).to_numpy())


def without_blanks(column: Column) -> Column:
    return column.without(is_blank(column.values).to_numpy())


def filled(table: Table, name: str, preparation: Preparation) -> Column:
    """A column as typed, without the user's placeholders, and with its gaps filled from other columns."""
    own = _without_placeholders(table, name, preparation)
    others = [other for other in preparation.columns.get(name, NO_STEPS).fill_from if other in table.columns]
    if not others:
        return own
    in_turn = [without_blanks(_without_placeholders(table, other, preparation)) for other in (name, *others)]
    return overlay([(0, column) for column in (*in_turn, own)], len(table))


def _marked(text: pl.Series) -> pl.Series:
    """With the ends of each word marked, so that a plain search finds only whole words."""
    return text.str.normalize().str.to_lowercase().str.replace_all(" +", " ").str.replace_all(r"\w+", "\x01$0\x02")


def reworded(values: pl.Series, equivalents: Mapping[str, str]) -> pl.Series:
    """Each phrase is replaced once, the longest first."""
    if not equivalents:
        return values
    # Where a sign such as & was all that parted two words, a space takes over.
    meanings = [" " * (not old[0].isalnum()) + new + " " * (not old[-1].isalnum()) for old, new in equivalents.items()]
    by_phrase = dict(zip(_marked(pl.Series(list(equivalents))), meanings, strict=True))
    phrases, marked = sorted(by_phrase, key=len, reverse=True), _marked(values)
    replaced = marked.str.replace_many(phrases, [by_phrase[phrase] for phrase in phrases], leftmost=True)
    plain = replaced.str.replace_all("[\x01\x02]", "").str.replace_all(" +", " ").str.strip_chars()
    return plain.zip_with(replaced != marked, values)


def equivalents_for(name: str, kind: str, preparation: Preparation) -> dict[str, str]:
    general = (AMPERSAND if preparation.ampersand else {}) | preparation.equivalents
    return ({} if kind in CODES else general) | preparation.columns.get(name, NO_STEPS).equivalents


def for_matching(table: Table, name: str, kind: str, preparation: Preparation) -> Column:
    column, equivalents = filled(table, name, preparation), equivalents_for(name, kind, preparation)
    return column.recoded(reworded(column.values, equivalents)) if equivalents else column


def too_empty(table: Table, layout: Layout, preparation: Preparation) -> Array:
    """Which of a source's rows are set aside."""
    if preparation.max_empty is None:
        return np.zeros(len(table), bool)
    empty = np.zeros(len(table), np.int32)
    for name in table.columns.keys() - {layout.id}:
        column = filled(table, name, preparation)
        empty += look_up(is_blank(column.values).to_numpy(), column.codes, True)
    return empty > preparation.max_empty


def set_aside(records: Records, preparation: Preparation) -> Array:
    """Which records take no part in matching."""
    sources = zip(records.tables, records.layouts, strict=True)
    return np.concatenate([too_empty(table, layout, preparation) for table, layout in sources])
