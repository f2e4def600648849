"""Which sources an input stands for, and what they are called."""

from pathlib import Path

import polars as pl
import pytest

from onefold.errors import OnefoldError
from onefold.sources import read

TABLE = pl.DataFrame({"name": ["Ann"]})


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [
        "a/crm.csv",
        "a/web.tsv",
        "a/~$crm.xlsx",
        "a/.x.csv",
        "b/crm.csv",
        "b/crm.txt",
        "y=1/p[1].csv",
        "c/x.png",
    ]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"file\n{name}\n")


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        ("a/crm.csv", ["crm"]),
        ("sales=a/crm.csv", ["sales"]),
        ("y=1/p[1].csv", ["p[1]"]),
        (Path("a"), ["crm", "web"]),
        ("old=a", ["old/crm", "old/web"]),
        ("*/crm.csv", ["a/crm", "b/crm"]),
        ("b", ["crm.csv", "crm.txt"]),
        (TABLE, ["table"]),
        ([TABLE, "a/web.tsv", TABLE], ["table_1", "web", "table_3"]),
        ({"left": "a/crm.csv", "right": "a/crm.csv", "new": TABLE}, ["left", "right", "new"]),
    ],
)
def test_names(inputs, names):
    assert [source.name for source in read(inputs)] == names


def test_names_do_not_depend_on_the_order():
    paths = ["a/crm.csv", "b/crm.csv", "b/crm.txt"]
    expected = {"a/crm": Path("a/crm.csv"), "crm.csv": Path("b/crm.csv"), "crm.txt": Path("b/crm.txt")}
    for order in (paths, paths[::-1]):
        assert {source.name: source.path for source in read(order)} == expected


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], "nothing to read"),
        ("a/crn.csv", "No file matches 'a/crn.csv'"),
        ("", "No file matches ''"),
        ("c", "folder c holds no file to read"),
        (["a", "b/../a/crm.csv"], "crm.csv is given 2 times"),
        (["x=a/crm.csv", "x=b/crm.csv"], "2 sources are named 'x'"),
        ([{"name": "Ann"}], "A dict cannot be a source"),
    ],
)
def test_mistakes(inputs, message):
    with pytest.raises(OnefoldError, match=message):
        read(inputs)
