"""Explanations give the scorer's own numbers and the true reason."""

import math
from pathlib import Path

import polars as pl
import pytest

import onefold
from onefold import OnefoldError

COLUMNS = ["id", "name", "dob", "email", "phone"]
PEOPLE = pl.DataFrame(
    [
        ("1", "Ann Lee", "1980-02-03", "ann.lee@mail.org", None),
        ("2", "LEE, Ann", "3 Feb 1980", "ann.lee@mail.org", "212 555 0187"),
        ("3", "ann lee", "1980-02-03", "Ann.Lee@mail.org", None),
        ("4", "Bob Stone", "1975-11-20", "bob@stone.net", "646 555 0111"),
        ("5", "Bob Stone", "1931-04-07", "rs@other.net", "718 555 0242"),
        ("6", "=<b>Cara</b> Diaz", "1991-06-14", "cara@diaz.net", None),
    ],
    COLUMNS,
    orient="row",
)


@pytest.fixture(scope="module")
def result() -> onefold.Result:
    return onefold.resolve({"crm": PEOPLE}, id="id", model="people")


@pytest.fixture(scope="module")
def sample() -> onefold.Result:
    return onefold.demo()


def configured(folder: Path, config: str, **options: object) -> onefold.Result:
    (folder / "onefold.toml").write_text(config)
    return onefold.resolve({"crm": PEOPLE}, id="id", model="people", config=folder / "onefold.toml", **options)


def answers(*rows: tuple[str, str, str]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, ["left_id", "right_id", "decision"], orient="row")
    return frame.with_columns(left_source=pl.lit("crm"), right_source=pl.lit("crm"))


def test_evidence_shows_the_values_as_written(result: onefold.Result) -> None:
    why = result.explain("crm:1", 2)
    rows = {field: rest for field, *rest in why.evidence.select("field", "left", "right", "level").rows()}
    assert rows["surname"] == ["Ann Lee", "LEE, Ann", "same"]
    assert rows["birth_date"] == ["1980-02-03", "3 Feb 1980", "same"]
    assert rows["phone"] == [None, "212 555 0187", "missing"]
    assert (why.linked, why.reason) == (True, "direct")


def test_the_bits_add_up_to_the_score(tmp_path: Path) -> None:
    result = configured(tmp_path, "look_alikes = false")
    why = result.explain(4, 5)
    total = result.model.prior + why.evidence["counted"].sum()
    assert total == pytest.approx(math.log2(why.probability / (1 - why.probability)))
    weights = next(field.weights for field in result.model.fields if field.name == "birth_date")
    assert why.evidence.filter(field="birth_date")["bits"].item() == pytest.approx(weights["date"]["different"])


@pytest.mark.parametrize(
    ("config", "pair", "reason", "words"),
    [
        ("", (1, 3), "identical", "identical once cleaned"),
        ("buckets = [{on = 'surname'}]", (4, 5), "under threshold", "not above the threshold"),
        ("buckets = [{on = 'phone'}]", (1, 2), "not compared", "no bucket holds both. Their score would be enough"),
        ("must_match = [['given_name', 'surname']]", (4, 5), "rule", "agree on given_name and surname"),
        ("never_match = ['birth_date']", (4, 5), "rule", "differ in birth_date"),
        ("duplicate_free = true", (1, 2), "duplicate-free", "Both are from crm"),
        ("threshold = 1.0", (1, 3), "too little", "identical once cleaned, but"),
    ],
)
def test_reasons(tmp_path: Path, config: str, pair: tuple[int, int], reason: str, words: str) -> None:
    why = configured(tmp_path, config).explain(*pair)
    assert why.reason == reason
    assert words in why.summary


def test_decisions_and_the_chain_they_make(tmp_path: Path) -> None:
    result = configured(tmp_path, "", decisions=answers(("4", "5", "same"), ("6", "5", "same"), ("1", "6", "no")))
    assert "decided that they are the same" in result.explain(4, 5).summary
    assert "decided that they are different" in result.explain(6, 1).summary
    assert "of their two entities, are different" in result.explain(2, 4).summary
    chain = result.explain(6, 4).sections[-1].table.select("left", "right", "by")
    assert chain.rows() == [("crm:6", "crm:5", "decision"), ("crm:5", "crm:4", "decision")]


def test_a_rival_takes_the_place() -> None:
    web = PEOPLE[[1, 1]].with_columns(id=pl.Series(["a", "b"]), phone=pl.Series(["212 555 0187", None]))
    result = onefold.resolve({"crm": PEOPLE[[1, 3]], "web": web}, id="id", model="people", duplicate_free=True)
    why = result.explain(2, "b")
    assert (why.linked, why.reason) == (False, "rival")
    assert "web is duplicate-free, and web:a won its place" in why.summary
    assert result.explain(2).sections[-1].table.select("other", "why not").rows() == [("web:b", "rival")]


def test_every_doubtful_pair_is_explained(sample: onefold.Result) -> None:
    for left, right, linked, doubt in sample.review.select("left_id", "right_id", "linked", "reason").rows():
        why = sample.explain(left, right)
        assert why.linked == linked
        assert why.reason == "conflict" or "conflict" not in doubt


def test_how_an_entity_formed(result: onefold.Result) -> None:
    why = result.explain(2)
    tables = {section.title: section.table for section in why.sections}
    assert tables["Records"]["name"].to_list() == ["Ann Lee", "LEE, Ann", "ann lee"]
    assert sorted(tables["Identical once cleaned"].row(0)) == ["crm:1", "crm:3"]
    assert why.evidence["by"].to_list() == ["score"]
    assert "crm:6 is alone in e" in str(result.explain(6))


def test_values_are_not_markup(result: onefold.Result) -> None:
    for why in (result.explain(6), result.explain(6, 1)):
        assert "=&lt;b&gt;Cara" in why._repr_html_()
        assert "<b>" not in why._repr_html_()


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_folder_explains_as_its_run_did(tmp_path: Path, format: str, caplog: pytest.LogCaptureFixture) -> None:
    crm = PEOPLE.with_columns(pl.lit("x").alias("Source"), pl.lit("y").alias("=sum"))
    web = PEOPLE.drop("id").rename({"dob": "born"})[[1, 3, 3]]
    sources = {"none": crm.clear().rename({"phone": "tel"}), "crm": crm, "web": web}
    result = onefold.resolve(sources, decisions=answers(("4", "5", "same")), out=tmp_path, format=format)
    for records in (("crm:4", "crm:5"), ("crm:6", f"web:{result.bridge['record_id'][-1]}"), ("crm:2",)):
        again, first = onefold.explain(tmp_path, *records), result.explain(*records)
        assert (again.summary, again.evidence.rows()) == (first.summary, first.evidence.rows())
    assert "do not fall" not in caplog.text


def test_a_changed_folder_is_mentioned(
    tmp_path: Path, result: onefold.Result, caplog: pytest.LogCaptureFixture
) -> None:
    result.write(tmp_path)
    answers(("4", "5", "same")).write_csv(tmp_path / "decisions.csv")
    assert onefold.explain(tmp_path, 4, 5).linked
    assert "1 of 6 records do not fall as" in caplog.text


def test_mistakes_are_refused(tmp_path: Path, result: onefold.Result) -> None:
    with pytest.raises(OnefoldError, match="There is no record 99"):
        result.explain(99)
    with pytest.raises(OnefoldError, match="crm:1 is named twice"):
        result.explain(1, "crm:1")
    with pytest.raises(OnefoldError, match="holds no bridge"):
        onefold.explain(tmp_path, 1)
