"""Output tables are exact, and nothing in them runs."""

import codecs
import csv
import zipfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onefold.errors import OnefoldError
from onefold.outputs import tables
from onefold.outputs.tables import FORMATS, unguard, write_table
from onefold.sources import read

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "-A1", "@SUM(A1)", " =1", "\t1", "\r=1", "＝1", "-1+cmd|' /c x'!A0", "'=1"]
PLAIN = ["+1 (919) 856-8990", "+1-555-0100x12", "+44 20 1; +44 20 2", "-12.5", "-1e-7", "-$5", "-", "a=b", "'t Hart"]


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_csv_guards_formulas_in_values_and_headers(tmp_path):
    frame = pl.DataFrame({"=head": FORMULAS, "kind": pl.Series(FORMULAS, dtype=pl.Categorical)})
    write_table(frame, tmp_path / "t.csv")
    assert csv_rows(tmp_path / "t.csv") == [["\ufeff'=head", "kind"], *([f"'{text}"] * 2 for text in FORMULAS)]
    assert frame["=head"].to_list() == FORMULAS


def test_csv_leaves_phones_and_numbers_alone(tmp_path):
    write_table(pl.DataFrame({"text": PLAIN, "number": -1}), tmp_path / "t.csv")
    assert csv_rows(tmp_path / "t.csv") == [["text", "number"], *([text, "-1"] for text in PLAIN)]


@pytest.mark.parametrize(("data", "marked"), [({"a": ["Zoe"]}, False), ({"a": ["Zoë"]}, True), ({"ë": [1]}, True)])
def test_csv_has_a_byte_order_mark_only_when_excel_needs_one(tmp_path, data, marked):
    write_table(pl.DataFrame(data), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(codecs.BOM_UTF8) == marked


@given(st.lists(st.text("'=+-@ \t\n1aé,\"", min_size=1, max_size=5) | st.none(), max_size=20))
def test_unguard_gives_back_what_was_written(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "guarded.csv"
    write_table(pl.DataFrame({"name": pl.Series(values, dtype=pl.String)}).with_row_index("id"), path)
    assert read(path)[0].frame.select(unguard(pl.col("name"))).to_series().to_list() == values


def test_parquet_is_exact(tmp_path):
    frame = pl.DataFrame({"=head": FORMULAS, "score": 0.1})
    write_table(frame, tmp_path / "t.parquet")
    assert pl.read_parquet(tmp_path / "t.parquet").equals(frame)


def test_a_workbook_holds_text_as_text(tmp_path):
    values = [*PLAIN, "=1+1", "{=1+1}", "007", "http://example.com", "<r><f>1+1</f>&</r>"]
    write_table(pl.DataFrame({"=head": values, "score": 0.5, "long": 2**60, "review": True}), tmp_path / "t.xlsx")
    frame = read(tmp_path / "t.xlsx")[0].frame
    assert frame.columns == ["=head", "score", "long", "review"]
    assert frame.rows() == [(value, "0.5", str(2**60), "true") for value in values]
    with zipfile.ZipFile(tmp_path / "t.xlsx") as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet and b"hyperlink" not in sheet


def test_rows_past_excels_limit_go_on_to_another_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_SHEET_ROWS", 2)
    write_table(pl.DataFrame({"name": ["a", "b", "c"]}), tmp_path / "t.xlsx")
    sheets = [read(tmp_path / "t.xlsx", sheet=name)[0].frame["name"].to_list() for name in ("Sheet1", "Sheet2")]
    assert sheets == [["a", "b"], ["c"]]


def test_a_value_too_long_for_excel_is_refused(tmp_path):
    with pytest.raises(OnefoldError, match=r"column 'note'.*--format csv"):
        write_table(pl.DataFrame({"note": ["x" * 32_768]}), tmp_path / "t.xlsx")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_table_with_no_rows_keeps_its_header(tmp_path, suffix):
    write_table(pl.DataFrame(schema={"id": pl.String, "score": pl.Float64}), tmp_path / f"t.{suffix}")
    frame = read(tmp_path)[0].frame
    assert (frame.columns, frame.height) == (["id", "score"], 0)


def test_an_unknown_format_lists_the_choices(tmp_path):
    with pytest.raises(OnefoldError, match="csv, parquet, xlsx"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.doc")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="the device /dev/full is missing")
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_is_named(tmp_path, suffix):
    (tmp_path / f"t.{suffix}").symlink_to("/dev/full")
    with pytest.raises(OnefoldError, match=f"t.{suffix}: the disk is full"):
        write_table(pl.DataFrame({"a": range(5_000)}), tmp_path / f"t.{suffix}")
