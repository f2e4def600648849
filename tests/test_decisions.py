"""Stewards' answers bind a run, survive spreadsheets, accumulate, and are never overwritten unread."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import onefold
from onefold import OnefoldError
from onefold.decisions.excel import may_have_been
from onefold.outputs.frames import pair_tokens
from onefold.outputs.tables import write_table

HEADER = "left_source,left_id,right_source,right_id,decision"
PEOPLE = """id,name,dob,email
007,Ann Lee,1980-02-03,ann.lee@mail.org
008,Anne Lee,1980-02-03,ann.lee@mail.org
7,Bob Stone,1975-11-20,bob@stone.net
1234567890123451,Cara Diaz,1991-06-14,cara@diaz.net
1234567890123452,Dev Patel,1968-09-30,dev@patel.net
=9,Eve Novak,2000-01-25,eve@novak.net
0042,Finn Berg,1959-03-08,finn@berg.net
"""
CARA, DEV = "1234567890123451", "1234567890123452"


@pytest.fixture(autouse=True)
def people(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("crm.csv").write_text(PEOPLE)


def run(**options: object) -> onefold.Result:
    return onefold.resolve("crm.csv", id="id", **options)


def merged(result: onefold.Result) -> list[list[str]]:
    return sorted(sorted(ids) for _, ids in result.bridge.group_by("entity_id").agg("record_id").rows() if len(ids) > 1)


def answer(path: str, *rows: str, header: str = HEADER) -> str:
    """Each row is `left right decision`, and perhaps further cells."""
    Path(path).parent.mkdir(exist_ok=True)
    lines = [",".join(["crm", left, "crm", *rest]) for left, *rest in map(str.split, rows)]
    Path(path).write_text("\n".join([header, *lines]) + "\n")
    return path


def token(left: str, right: str) -> str:
    records = run()._found.records
    return pair_tokens(records.identities, [records.find(left)], [records.find(right)]).item()


def test_answers_beat_scores() -> None:
    assert merged(run()) == [["007", "008"]]
    result = run(decisions=answer("a.csv", "007 008 different", "7 =9 same"))
    assert merged(result) == [["7", "=9"]]
    assert result.bridge.filter(record_id="7")["method"].item() == "decision"


@pytest.mark.parametrize(("yes", "no"), [("Same", "DIFFERENT"), ("yes", "No"), ("TRUE", "0"), ("match", "not-same")])
def test_spellings_of_an_answer(yes: str, no: str) -> None:
    assert merged(run(decisions=answer("a.csv", f"007 008 {no}", f"7 =9 {yes}"))) == [["7", "=9"]]


@pytest.mark.parametrize(("separator", "encoding"), [(";", "cp1252"), ("\t", "utf-16"), (",", "utf-8-sig")])
def test_files_as_excel_saves_them(separator: str, encoding: str) -> None:
    text = f"{HEADER.title().replace('_', ' ')},Note\r\ncrm,7,crm,'=9, same ,Zoë\r\n,,,,,\r\n"
    Path("a.csv").write_bytes(text.replace(",", separator).encode(encoding))
    assert run(decisions="a.csv").decisions.drop("pair").rows() == [("crm", "7", "crm", "=9", "same", "Zoë")]


def test_a_source_typed_in_another_case() -> None:
    Path("a.csv").write_text(f"{HEADER}\nCRM ,42,Crm, 008,same\n")
    assert merged(run(decisions="a.csv")) == [["0042", "007", "008"]]


def test_the_token_restores_ids_that_excel_changed() -> None:
    rows = f"7 8 different {token('007', '008')}", f"1.23457E+15 1.23457E+15 same {token(CARA, DEV)}"
    result = run(decisions=answer("a.csv", *rows, header=HEADER + ",pair"))
    assert merged(result) == [[CARA, DEV]]
    assert result.decisions.select("left_id", "right_id").rows() == [("007", "008"), (CARA, DEV)]


def test_changed_ids_beat_a_stale_token() -> None:
    stale = token("007", "008")
    result = run(decisions=answer("a.csv", f"42 {DEV} same {stale}", f"007 99 no {stale}", header=HEADER + ",pair"))
    assert merged(result) == [["0042", DEV], ["007", "008"]]


@pytest.mark.parametrize(
    ("saved", "original", "expected"),
    [
        ("7", "007", True),
        ("1,2E+15", CARA, True),
        ("1234567890123450", CARA, True),
        ("1.20E+04", "12e3", True),
        ("1.1", "1.10", True),
        ("12-Mar", "3-12", True),
        ("01-Mar", "MAR1", True),
        (DEV, CARA, False),
        ("1.3E+15", CARA, False),
        ("8", "007", False),
        ("2024-01-03", "2024-01-02", False),
        ("A7", "A007", False),
    ],
)
def test_what_a_spreadsheet_makes_of_an_id(saved: str, original: str, expected: bool) -> None:
    assert may_have_been(saved, original) is expected


def test_answers_accumulate_and_the_newest_wins(caplog: pytest.LogCaptureFixture) -> None:
    run(out="out", decisions=answer("a.csv", "007 008 different", "7 =9 same"))
    run(out="out", decisions=answer("b.csv", "008 007 same", f"{CARA} {DEV} same"))
    with caplog.at_level(logging.INFO, "onefold"):
        assert merged(run(out="out")) == [["007", "008"], [CARA, DEV], ["7", "=9"]]
    assert f"Read 3 answers from {Path('out/decisions.csv')}" in caplog.messages


def test_answers_beside_a_review_table_are_read() -> None:
    run(out="out", decisions=answer("a.csv", "007 008 different"))
    assert merged(run(out="other", decisions=answer("out/review.csv", "7 =9 same"))) == [["7", "=9"]]
    assert len(pl.read_csv("other/decisions.csv")) == 2


def test_answers_about_absent_records_wait_for_them(caplog: pytest.LogCaptureFixture) -> None:
    run(out="out", decisions=answer("a.csv", "7 =9 same"))
    Path("crm.csv").write_text(PEOPLE.replace("7,Bob Stone,1975-11-20,bob@stone.net\n", ""))
    assert merged(run(out="out")) == [["007", "008"]]
    assert "1 of 1 answers, about records that are absent now, such as crm:7" in caplog.text
    Path("crm.csv").write_text(PEOPLE)
    assert merged(run(out="out")) == [["007", "008"], ["7", "=9"]]


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_unread_answers_are_never_overwritten(format: str) -> None:
    result, review = run(out="out", format=format), Path(f"out/review.{format}")
    write_table(pl.read_csv(answer("a.csv", "007 008 different"), infer_schema=False), review)
    filled = review.read_bytes()
    for rerun in (lambda: run(out="out", format=format), lambda: result.write("out", format)):
        with pytest.raises(
            OnefoldError, match=rf"1 answer that this run has not read.*--decisions out.review\.{format}"
        ):
            rerun()
    assert review.read_bytes() == filled
    assert merged(run(out="out", format=format, decisions=review, model="out/model.zip")) == []
    assert merged(run(out="out", format=format)) == []
    with pytest.raises(OnefoldError, match=r"decisions\.csv holds 1 answer"):
        result.write("out", format)


def test_an_unclear_answer_is_not_overwritten_either() -> None:
    answer("out/review.csv", "007 008 maybe")
    with pytest.raises(OnefoldError, match=r"row 2, answers 'maybe'.*not replaced"):
        run(out="out")


def test_answers_in_another_format_are_mentioned(caplog: pytest.LogCaptureFixture) -> None:
    answer("out/review.csv", "007 008 no")
    run(out="out", format="parquet")
    assert "review.csv holds 1 answer that this run has not read" in caplog.text


def test_answers_in_a_database() -> None:
    run(out="sqlite:///out.db")
    with closing(sqlite3.connect("out.db")) as connection, connection:
        connection.execute(f"INSERT INTO review ({HEADER}) VALUES ('crm', '007', 'crm', '008', 'different')")
    with pytest.raises(OnefoldError, match=r"--decisions sqlite:///out\.db\?table=review"):
        run(out="sqlite:///out.db")
    assert merged(run(out="sqlite:///out.db", decisions="sqlite:///out.db?table=review")) == []
    assert merged(run(out="sqlite:///out.db")) == []


def test_answers_in_postgresql(postgres: str) -> None:
    result = run()
    assert "open-sesame" not in run(out=postgres, decisions=answer("a.csv", "007 008 different")).written
    assert merged(run(out=postgres)) == []
    with pytest.raises(OnefoldError, match="table=decisions holds 1 answer") as refusal:
        result.write(postgres)
    assert "open-sesame" not in str(refusal.value)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["007 7 same", "7 =9 maybe"], {}, r"a\.csv, row 3, answers 'maybe' for crm:7 and crm:=9"),
        (["007 7 same", "7 007 no"], {}, r"row 2: crm:007 and crm:7 are the same\n.*row 3: .* are different"),
        (["007 7 same", "7 =9 same", "007 =9 no"], {}, r"contradict.*\n.*row 2.*\n.*row 3.*\n.*row 4: .* different"),
        (["007 7 same"], {"duplicate_free": True}, r"crm is duplicate-free, but crm:007 and crm:7 .*\n.*row 2"),
        (["7 7 no"], {}, "names one record twice"),
    ],
)
def test_mistakes_are_refused(rows: list[str], options: dict[str, bool], message: str) -> None:
    with pytest.raises(OnefoldError, match=message):
        run(out="out", decisions=answer("a.csv", *rows), **options)
    assert not Path("out").exists()


def test_a_table_without_the_columns_is_refused() -> None:
    with pytest.raises(OnefoldError, match=r"crm\.csv has no column left_source"):
        run(decisions="crm.csv")


def test_a_review_frame_goes_straight_back() -> None:
    first = onefold.demo()
    second = onefold.resolve(
        onefold.sample.path(), decisions=first.review.head(3).with_columns(decision=pl.lit("different"))
    )
    assert second.decisions["pair"].to_list() == first.review["pair"].head(3).to_list()
    assert not set(second.decisions["pair"]) & set(second.review["pair"])


def test_saving_over_a_model_keeps_its_other_sources() -> None:
    fields = run(out="out").model.fields
    onefold.resolve({"web": "crm.csv"}, id="id", model="out/model.zip", out="out")
    saved = onefold.resolve({"web": "crm.csv"}, id="id", model="out/model.zip").model
    assert ([layout.source for layout in saved.layouts], saved.fields) == (["web", "crm"], fields)
    assert onefold.explain("out", "007", "008").linked
