"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Sources = Annotated[
    list[str], Argument(metavar="SOURCE...", help="Files, folders, globs or database URLs. NAME=PATH names one.")
]
Out = Annotated[str, Option(metavar="DIR", help="The folder to write to, or a database URL.")]
Format = Annotated[str, Option(metavar="csv|parquet|xlsx", help="Of the output tables.")]
Id = Annotated[
    str | None, Option(metavar="COLUMN", help="The record id. By default, a column that is plainly a row key.")
]
DuplicateFree = Annotated[bool, Option("--duplicate-free", help="No entity has two records from one source.")]
MatchOn = Annotated[str | None, Option(metavar="A,B,C", help="Use only these columns.")]
Threshold = Annotated[float | None, Option(metavar="P", help="Link above this probability, 0 to 1.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="TOML that states what differs from what is detected.")]
Model = Annotated[str | None, Option(metavar="FILE", help="Use this model.zip, or 'people', and learn nothing.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet to read from workbooks.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The encoding of text files, such as cp1251.")]


def names(listed: str | None) -> list[str] | None:
    return None if listed is None else [name.strip() for name in listed.split(",")]
