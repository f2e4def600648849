"""Pick the reader for a file."""

from pathlib import Path

import polars as pl

from onefold.errors import OnefoldError
from onefold.sources.delimited import read_delimited
from onefold.sources.frames import read_table
from onefold.sources.jsonlines import read_json_lines
from onefold.sources.workbooks import read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS, ".parquet", *JSON_LINES)


def read_file(path: Path, sheet: str | None, encoding: str | None) -> pl.DataFrame:
    """Read a file by its suffix. One that we don't know is taken for delimited text."""
    try:
        if path.is_file() and path.stat().st_size == 0:
            raise OnefoldError(f"{path} is empty. It needs at least a header row.")
        if suffix(path) in WORKBOOKS:
            return read_workbook(path, sheet)
        if suffix(path) in JSON_LINES:
            return read_json_lines(path, encoding)
        if suffix(path) == ".parquet":
            return _read_parquet(path)
        return read_delimited(path, encoding)
    except OSError as error:
        raise OnefoldError(
            f"{path} cannot be read: {error.strerror or error}. Check the file and its permissions."
        ) from error


def suffix(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `People.CSV.gz`."""
    return _unzipped(path).suffix.lower()


def stem(path: Path) -> str:
    return _unzipped(path).stem


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _read_parquet(path: Path) -> pl.DataFrame:
    try:
        frame = pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise OnefoldError(f"{path} is damaged or is not a Parquet file. Export it again.") from error
    return read_table(frame, str(path))
