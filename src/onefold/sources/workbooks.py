"""Excel and OpenDocument workbooks."""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from onefold.errors import OnefoldError, choices
from onefold.notices import log
from onefold.sources import limits
from onefold.sources.headers import SAMPLE_ROWS, find_header
from onefold.sources.tidy import tidy_grid

if TYPE_CHECKING:
    from fastexcel import ExcelReader

# A sheet of one column and no more rows than this is taken for notes, if another sheet holds a table.
_NOTE_ROWS = 20
# fastexcel writes numbers to nine decimals at most, so one this long may have been cut.
_LONG_FRACTION = r"^-?(0|[1-9]\d*)\.\d{5,8}[1-9]$"


def read_workbook(path: Path, sheet: str | None) -> pl.DataFrame:
    import fastexcel

    try:
        _check_size(path)
        book = fastexcel.read_excel(path)
        sheet, grid = _chosen_sheet(book, sheet, path) if sheet else _only_sheet(book, path)
        limits.check_columns(grid.width, str(path))
        grid = _restore_decimals(grid, book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise OnefoldError(
            f"{path} is damaged, has a password, or is not a workbook. Open it and save it again as .xlsx or CSV."
        ) from error
    # Excel holds a date as its midnight, and a time of day as a time on its day zero.
    grid = grid.select(pl.all().str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$|^1899-12-31 ([\d:.]+)$", "${1}${2}"))
    grid = grid.filter(_has_text())
    header = find_header(grid.head(SAMPLE_ROWS).fill_null("").rows())
    return tidy_grid(grid.slice(header.rows), header, str(path))


def _check_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_expansion(path.stat().st_size, unpacked, str(path))


def _chosen_sheet(book: "ExcelReader", wanted: str, path: Path) -> tuple[str, pl.DataFrame]:
    for name in book.sheet_names:
        if name.strip().casefold() == wanted.strip().casefold():
            grid = book.load_sheet(name, header_row=None, dtypes="string").to_polars()
            if not _is_filled(grid):
                raise OnefoldError(f"Sheet '{name}' of {path} is empty. Name another with --sheet.")
            return name, grid
    raise OnefoldError(f"{path} has no sheet '{wanted}' for --sheet. {choices(book.sheet_names)}")


def _only_sheet(book: "ExcelReader", path: Path) -> tuple[str, pl.DataFrame]:
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names)
    visible = ((sheet.name, sheet.to_polars()) for sheet in sheets if sheet.visible == "visible")
    filled = {name: grid for name, grid in visible if _is_filled(grid)}
    if not filled:
        raise OnefoldError(f"{path} is empty. It needs at least a header row on a visible sheet.")
    tables = [name for name, grid in filled.items() if grid.width > 1 or grid.height > _NOTE_ROWS] or list(filled)
    if len(tables) > 1:
        raise OnefoldError(f"{path} has several filled sheets. Name one with --sheet NAME. {choices(filled)}")
    if len(filled) > 1:
        log.warning("%s: reading sheet '%s', as the others look like notes. Name another with --sheet.", path, *tables)
    return tables[0], filled[tables[0]]


def _restore_decimals(grid: pl.DataFrame, book: "ExcelReader", sheet: str) -> pl.DataFrame:
    cut = [column.name for column in grid if column.str.contains(_LONG_FRACTION).any()]
    if not cut:
        return grid
    numbers = book.load_sheet(sheet, header_row=None, dtypes="float").to_polars()
    return grid.with_columns(
        pl.when(pl.col(name).str.contains(_LONG_FRACTION))
        .then(numbers[name].round_sig_figs(15).cast(pl.String))  # As many digits as Excel shows.
        .otherwise(name)
        .alias(name)
        for name in cut
    )


def _is_filled(grid: pl.DataFrame) -> bool:
    return not grid.is_empty() and bool(grid.select(_has_text().any()).item())


def _has_text() -> pl.Expr:
    return pl.any_horizontal(pl.all().str.contains(r"[^\s\x1c-\x1f]"))
