"""A source as every stage sees it, whatever it was read from."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl


@dataclass(frozen=True)
class Source:
    """One file, table or query. Every column is text, and an empty cell is null."""

    name: str
    frame: pl.DataFrame
    path: Path | None = None
