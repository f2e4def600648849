"""Several kinds of entity in one config."""

from pathlib import Path

import polars as pl
import pytest

import onefold
from onefold import OnefoldError, Result

COLUMNS = ["id", "ssn", "first_name", "last_name", "street", "postcode", "company"]
ROWS = [
    ("1", "501-11-2201", "Odile", "Marsh", "12 Alder Road", "40211", "Brightwell Foods"),
    ("2", "501-11-2201", "Odile", "Marsh", None, None, None),
    ("3", "502-27-3402", "Tobias", "Marsh", "12 Alder Rd", "40211", "Kestrel Freight"),
    # Imran has moved from the house where Greta lives.
    ("4", "503-38-4603", "Imran", "Qureshi", "7 Quarry Lane", "73301", "Brightwell Foods"),
    ("5", "503-38-4603", "Imran", "Qureshi", "7 Quarry Ln", "73301", "Brightwell Foods"),
    ("6", "503-38-4603", "Imran", "Qureshi", "950 Harbour Street", "98104", "Kestrel Freight"),
    ("7", "504-49-5804", "Greta", "Lindqvist", "950 Harbour Street", "98104", None),
    ("8", "505-52-6905", "Wen", "Zhao", None, None, None),
    ("9", "506-63-7106", "Paloma", "Reyes", None, None, None),
]
PEOPLE = pl.DataFrame(ROWS, schema=COLUMNS, orient="row")
HOUSEHOLD = '[entities.household]\nmethod = "shared"\nmatch_on = ["street", "postcode"]\n'
HOUSEHOLDS = ["123", "456", "7", "8", "9"]


def run(folder: Path, config: str = HOUSEHOLD, sources: object = PEOPLE, **options: object) -> Result:
    (folder / "onefold.toml").write_text(config)
    named = sources if isinstance(sources, dict) else {"crm": sources}
    return onefold.resolve(named, config=folder / "onefold.toml", **options)


def groups(result: Result, column: str = "household_id") -> list[str]:
    return sorted(result.bridge.group_by(column).agg(pl.col("record_id").sort().str.join(""))["record_id"])


@pytest.mark.parametrize("method", ["shared", "probabilistic"])
def test_a_person_is_in_one_household_despite_gaps_and_moves(tmp_path: Path, method: str) -> None:
    result = run(tmp_path, HOUSEHOLD.replace("shared", method))
    assert groups(result, "entity_id") == ["12", "3", "456", "7", "8", "9"]
    assert groups(result) == HOUSEHOLDS
    assert "5 in all; 1 has several entities, and the largest has 2" in str(result)


def test_a_household_has_its_own_master(tmp_path: Path) -> None:
    result = run(tmp_path, out=tmp_path / "out")
    master = pl.read_csv(tmp_path / "out/master_household.csv")
    assert master.columns == ["household_id", "entities", "records", "sources", "street", "postcode"]
    assert master.drop_nulls().sort("postcode").select("entities", "records", "postcode").rows() == [
        (2, 3, 40211),
        (1, 3, 73301),
        (1, 1, 98104),
    ]
    assert set(master["household_id"]) == set(result.bridge["household_id"])
    assert "Household" in (tmp_path / "out/report.html").read_text()


def test_a_golden_rule_says_where_someone_lives_now(tmp_path: Path) -> None:
    result = run(tmp_path, HOUSEHOLD + '[golden.columns]\nstreet = "newest"', out=tmp_path / "out")
    assert groups(result) == ["123", "4567", "8", "9"]
    assert result.masters["household"].filter(records=4)["street"].item() == "950 Harbour Street"
    assert onefold.explain(tmp_path / "out", 4, 7, entity="household").linked


def test_by_record_lets_a_person_have_two_employers(tmp_path: Path) -> None:
    employer = '[entities.employer]\nmethod = "shared"\nmin_shared = 1\nmatch_on = ["company"]\nby_record = true\n'
    result = run(tmp_path, HOUSEHOLD + employer)
    assert groups(result, "employer_id") == ["1245", "36", "7", "8", "9"]
    assert groups(result) == HOUSEHOLDS
    assert not set(result.bridge["employer_id"]) & set(result.bridge["entity_id"])


def test_ids_do_not_depend_on_the_order_of_rows(tmp_path: Path) -> None:
    torn = PEOPLE.filter(pl.col("id") != "5")
    ids = [run(tmp_path, sources=rows).bridge.sort("record_id")["household_id"] for rows in (torn, torn.reverse())]
    assert ids[0].to_list() == ids[1].to_list()


def test_source_mappings_are_inherited_and_a_field_names_its_columns(tmp_path: Path) -> None:
    sources = {"crm": PEOPLE[:2], "shop": PEOPLE[2:].rename({"street": "c1", "postcode": "c2"})}
    mapping = '[sources.shop.columns]\nstreet = "c1"\npostcode = "c2"\nsurname = "last_name"\n'
    assert groups(run(tmp_path, mapping + HOUSEHOLD, sources)) == HOUSEHOLDS


def test_the_model_keeps_its_kinds(tmp_path: Path) -> None:
    first = run(tmp_path, out=tmp_path / "out")
    again = onefold.resolve({"crm": PEOPLE}, model=tmp_path / "out/model.zip")
    assert again.bridge.equals(first.bridge)


def test_previous_carries_household_ids(tmp_path: Path) -> None:
    earlier = run(tmp_path).bridge.with_columns(household_id="H" + pl.col("record_id").min().over("household_id"))
    later = run(tmp_path, sources=PEOPLE[2:], previous=earlier)
    assert later.bridge["household_id"].to_list() == ["H1", "H4", "H4", "H4", "H7", "H8", "H9"]


def test_explain_from_the_folder_beside_a_column_of_the_same_name(tmp_path: Path) -> None:
    out = tmp_path / "out"
    result = run(tmp_path, sources=PEOPLE.with_columns(household_id=pl.lit("x")), out=out)
    assert result.bridge["household_id_2"].to_list() == ["x"] * 9
    assert not onefold.explain(out, 2, 3).linked
    together = onefold.explain(out, 2, 3, entity="household")
    assert together.linked
    assert f"crm:2 is in the household {result.bridge['household_id'][1]}, and so is crm:3." in together.summary
    assert "crm:2 goes with crm:1, since they are one entity." in together.summary
    assert not onefold.explain(out, 6, 7, entity="household").linked
    with pytest.raises(OnefoldError, match="Did you mean 'household'"):
        result.explain(1, entity="houshold")


def test_a_postcode_that_many_share_is_reported_and_can_be_let_in(tmp_path: Path) -> None:
    homes = [(f"{n}", f"{n // 2 + 1} Alder Road", "40211" if n < 3000 else "73301") for n in range(3002)]
    people = pl.DataFrame(homes, schema=["id", "street", "postcode"], orient="row")
    config = f'method = "shared"\nmin_shared = 9\n{HOUSEHOLD}'
    assert "For household: Too many records hold 1 value, such as postcode" in run(tmp_path, config, people).warning
    result = run(tmp_path, config + "shared.max_holders.postcode = 10_000", people)
    assert result.masters["household"]["entities"].to_list() == [2] * 1501


def test_no_records(tmp_path: Path) -> None:
    assert run(tmp_path, sources=PEOPLE.clear(), out=tmp_path / "out").masters["household"].is_empty()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[entities.household]", "entities.household: Say what its records have in common"),
        ('[entities.household]\nmatch_on = ["stret"]', "entities.household: match_on: 'stret' .* mean 'street'"),
        ('[entities."../home"]\nmatch_on = ["street"]', "lower-case words"),
        ('[entities.record]\nmatch_on = ["street"]', "not entity, record, value"),
        (HOUSEHOLD + 'id = "ssn"', "id holds for the whole run"),
        ("by_record = true", "by_record belongs to a further kind"),
    ],
)
def test_mistakes_are_named(tmp_path: Path, config: str, message: str) -> None:
    with pytest.raises(OnefoldError, match=message):
        run(tmp_path, config)
