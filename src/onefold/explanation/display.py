"""An explanation, and how it looks in a terminal and in a notebook."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import polars as pl

from onefold.outputs.words import aligned, percent, short

MOST_ROWS, WIDEST_CELL = 60, 48


class Section(NamedTuple):
    title: str
    table: pl.DataFrame  # of text, and of probabilities as floats
    note: str = ""

    def rows(self) -> list[list[str]]:
        """The header, then the cells."""
        # The last column has no neighbour to push aside.
        widths = [WIDEST_CELL] * (self.table.width - 1) + [2 * WIDEST_CELL]
        return [list(map(_cell, row, widths)) for row in (self.table.columns, *self.table.head(MOST_ROWS).rows())]

    @property
    def footnote(self) -> str:
        return f"and {len(self.table) - MOST_ROWS:,} more" if len(self.table) > MOST_ROWS else self.note


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it, or read its parts."""

    summary: str
    sections: Sequence[Section]
    evidence: pl.DataFrame  # of a pair, a row for each comparison; of one record, the merges of its entity
    linked: bool  # to each other; of one record, to any other
    reason: str | None = None  # of a pair
    probability: float | None = None  # of a pair, by its own evidence; under other methods, its score

    def __repr__(self) -> str:
        lines = [textwrap.fill(short(line, 1000), 110, break_on_hyphens=False) for line in self.summary.split("\n")]
        for section in self.sections:
            numbers = [at for at, name in enumerate(section.table.columns) if name in ("bits", "counted", "cosine")]
            lines += ["", section.title, *aligned(section.rows(), numbers), *filter(None, [section.footnote])]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(line)}</p>" for line in self.summary.split("\n")]
        for section in self.sections:
            header, *rows = section.rows()
            body = _html_row(header, "th") + "".join(_html_row(row, "td") for row in rows)
            parts.append(f"<h4>{escape(section.title)}</h4><table>{body}</table><p>{escape(section.footnote)}</p>")
        # The classes stop a notebook from typesetting the text between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def chance(odds: float) -> str:
    """No odds make a match certain."""
    return _cell(float(odds) / (1 + float(odds)))


def figure(score: float) -> str:
    """A score that is no probability."""
    return f"{round(float(score), 2):g}"


def _cell(value: str | float | None, width: int = WIDEST_CELL) -> str:
    if isinstance(value, int):
        return str(value)
    return percent(min(value, 0.9999)) if isinstance(value, float) else short(value or "", width)


def _html_row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"
