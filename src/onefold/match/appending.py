"""Add one column's value to another where that lacks it, such as a sector to an address.

This follows cleaning, which would otherwise drop or keep the addition according to the commas around it.
"""

import polars as pl

from onefold.columns import Column
from onefold.fields.spelling import VOCABULARY, replace_words, words
from onefold.match.preparation import NO_STEPS, equivalents_for, filled, reworded, without_blanks
from onefold.match.table import Table
from onefold.model import Reading
from onefold.model.preparation import Preparation


def additions(table: Table, reading: Reading, preparation: Preparation) -> list[Column]:
    """What the rows of a source add to a reading's value, spelt as that value is."""

    def spelt(text: pl.Series, name: str) -> pl.Series:
        plain = words(reworded(text, equivalents_for(name, reading.kind, preparation)))
        street_words = VOCABULARY["roads"] | VOCABULARY["street_words"]
        return replace_words(plain, street_words) if reading.kind == "street" else plain

    found = []
    for name in reading.columns:
        steps = preparation.columns.get(name, NO_STEPS)
        if steps.append in table.columns:
            column = without_blanks(filled(table, steps.append, preparation))
            column = column.recoded(spelt(column.values, name))
            if steps.label:
                label = spelt(pl.Series([steps.label]), name).item() + " "
                column = column.recoded(label + column.values.str.strip_prefix(label))
            found.append(column)
    return found


def appended(column: Column, addition: Column) -> Column:
    """An empty value stays empty, and one that has every word of the addition stays as it is."""
    own, extra = pl.col("own"), pl.col("extra")
    lacks = extra.str.split(" ").list.set_difference(own.str.split(" ")).list.len() > 0
    rows = pl.DataFrame({"own": column.rows(), "extra": addition.rows()})
    return Column.of(rows.select(pl.when(lacks).then(own + " " + extra).otherwise(own)).to_series())
