"""Workbooks, Parquet and tables in memory, whose values have types."""

import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from onefold.errors import OnefoldError
from onefold.sources import read

COLUMNS = {
    "text": (["007", "NULL", ""], ["007", "NULL", None]),
    "float": ([123.0, 1.5, float("nan")], ["123", "1.5", None]),
    "large": ([1e16, -2.0, None], ["10000000000000000", "-2", None]),
    "flag": ([True, False, None], ["true", "false", None]),
    "amount": ([Decimal("1.50"), Decimal("2.25"), None], ["1.50", "2.25", None]),
    "day": ([date(1984, 7, 2), None, None], ["1984-07-02", None, None]),
    "moment": ([datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4), None], ["2020-01-02", "2020-01-02 03:04:00", None]),
    "zoned": ([datetime(2020, 1, 2, 3, tzinfo=UTC), None, None], ["2020-01-02 03:00:00+00:00", None, None]),
    "time": ([time(9, 30), None, None], ["09:30:00", None, None]),
    "bytes": ([b"\x01\xff", None, None], ["01ff", None, None]),
    "texts": ([["a", None, "b"], [], None], ["a; b", None, None]),
    "numbers": ([[1.0, 2.5], [], None], ["1; 2.5", None, None]),
    "nothing": ([None, None, None], [None, None, None]),
}
TYPED = {name: typed for name, (typed, _) in COLUMNS.items()} | {"home": [{"city": "Köln"}, {"city": None}, None]}
TEXT = {name: text for name, (_, text) in COLUMNS.items()} | {"home.city": ["Köln", None, None]}


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def columns(item, **options):
    frame = read(item, **options)[0].frame
    assert set(frame.dtypes) == {pl.String}
    return frame.to_dict(as_series=False)


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_every_kind_of_table_gives_the_same_text(make):
    assert columns(make(TYPED)) == TEXT


def test_parquet_gives_the_same_text(tmp_path):
    pl.DataFrame(TYPED).write_parquet(tmp_path / "people[1].parquet")
    assert columns(tmp_path / "people[1].parquet") == TEXT


def test_pandas_may_mix_types_repeat_names_and_name_its_index():
    table = pd.DataFrame([[1, "a", 5], ["x", pd.NA, None]], columns=["v", "v", 3], index=pd.Index([7, 8], name="id"))
    assert columns(table) == {"id": ["7", "8"], "v": ["1", "x"], "v_2": ["a", None], "3": ["5", None]}


def test_a_table_that_polars_refuses_is_named():
    with pytest.raises(OnefoldError, match="Table 'crm' cannot be read"):
        read({"crm": pa.table([[1], [2]], names=["v", "v"])})


def test_a_table_keeps_its_empty_rows_and_may_have_no_rows():
    assert columns(pl.DataFrame({"a": [None, "x"]})) == {"a": [None, "x"]}
    assert columns(pl.DataFrame(schema={"a": pl.List(pl.Int8), "b": pl.Date})) == {"a": [], "b": []}


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    rows = [
        ["Customers"],
        [],
        [None, "id", "born", "size"],
        [None, "007", date(1984, 7, 2), 9198568990],
        [],
        [None, 8, datetime(2020, 1, 2, 3, 4), 51.5073509123456],
        [None, "NA", time(9, 30), 0.1 + 0.2],
    ]
    assert columns(workbook(tmp_path / "book.xlsx", Empty=[], People=rows)) == {
        "id": ["007", "8", "NA"],
        "born": ["1984-07-02", "2020-01-02 03:04:00", "09:30:00"],
        "size": ["9198568990", "51.5073509123456", "0.3"],
    }


def test_several_tables_in_a_workbook_need_a_choice(tmp_path):
    path = workbook(tmp_path / "book.xlsx", North=[["id", "name"], [1, "Ann"]], South=[["id", "name"]])
    with pytest.raises(OnefoldError, match=r"--sheet NAME\. Choose from: North, South"):
        read(path)
    with pytest.raises(OnefoldError, match="no sheet 'East'"):
        read(path, sheet="East")
    assert columns(path, sheet="south") == {"id": [], "name": []}
    both = read([f"{path}#North", f"{path}#South"])
    assert [(source.name, source.frame.height) for source in both] == [("book#North", 1), ("book#South", 0)]


def test_a_sheet_of_notes_is_passed_over(tmp_path, caplog):
    path = workbook(tmp_path / "book.xlsx", Notes=[["Exported on Monday"]], People=[["id", "name"], [1, "Ann"]])
    assert columns(path) == {"id": ["1"], "name": ["Ann"]}
    assert "reading sheet 'People'" in caplog.text


@pytest.mark.parametrize("name", ["people.xlsx", "people.xls", "people.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("id,name\n1,Ann\n")
    with pytest.raises(OnefoldError, match=f"{name} is damaged"):
        read(tmp_path / name)


def test_files_need_neither_pyarrow_nor_pandas(tmp_path):
    workbook(tmp_path / "a.xlsx", People=[["name"], ["Ann"]])
    pl.DataFrame(TYPED).write_parquet(tmp_path / "b.parquet")
    (tmp_path / "c.csv").write_text("name\nAnn\n")
    script = "import sys, onefold.sources as s; s.read('.'); assert not {'pyarrow', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
