"""Golden records: the most frequent value, then the most complete."""

import polars as pl
import pytest
from people import ODILE, TOBIAH, among, crowd, entity_of, only, table, together

import onefold

ADDRESS = ("street", "city", "postcode")


def golden(*changes):
    """The golden record of one person, with a record for each set of changes."""
    records = {f"o{at}": ODILE | change for at, change in enumerate(changes)}
    result = onefold.resolve(among(crowd(150), **records))
    assert together(result, *records)
    return result.master.row(by_predicate=pl.col("entity_id") == entity_of(result)["o0"], named=True)


@pytest.mark.parametrize(
    ("column", "values", "survivor"),
    [
        ("first_name", ["Odile", "Odille", "Odile"], "Odile"),
        ("first_name", ["O", "Odile"], "Odile"),
        ("first_name", ["ODILE", "Odile", "odile"], "Odile"),
        ("last_name", ["Quennevault", "Quénnevault"], "Quénnevault"),
        ("street", ["48 Tamarisk Rd", "48 Tamarisk Road"], "48 Tamarisk Road"),
        ("email", [None, None, "odile@example.org"], "odile@example.org"),
        ("email", ["N/A", "N/A", "odile@example.org"], "odile@example.org"),
        ("email", [None, "unknown"], None),
        ("dob", ["1900-01-01", "1900-01-01", "1971-03-19"], "1971-03-19"),
        ("dob", ["1971", "1971-03-19"], "1971-03-19"),
        ("postcode", ["4417", "04417"], "04417"),
        ("notes", ["call first", "a much longer remark", "call first"], "call first"),
    ],
)
def test_the_surviving_value(column, values, survivor):
    assert golden(*({column: value} for value in values))[column] == survivor


def test_spellings_of_one_value_vote_together():
    ours = ["5025550117", "(502) 555-0117", "502.555.0117"]
    assert golden(*({"phone": phone} for phone in [*ours, "3105550199", "3105550199"]))["phone"] in ours


def test_an_address_moves_as_a_whole():
    old = only(TOBIAH, *ADDRESS)
    found = golden({"postcode": None}, {"postcode": None}, old)
    assert only(found, *ADDRESS) == only(ODILE, *ADDRESS) | {"postcode": None}


def test_the_commonest_street_keeps_its_own_town():
    elsewhere = [only(TOBIAH, *ADDRESS) | {"street": street} for street in ("7 Mill Ln", "90 Quay St", "3 Fen Ct")]
    assert only(golden({}, {}, *elsewhere), *ADDRESS) == only(ODILE, *ADDRESS)


def test_the_fullest_record_of_an_address_survives():
    assert only(golden({"city": None}, {}, {"postcode": None}), *ADDRESS) == only(ODILE, *ADDRESS)


def test_sources_share_the_columns_that_line_up():
    billing = table(b=ODILE | {"plan": "gold"}).rename({"first_name": "Forename", "dob": "Date of Birth"})
    master = onefold.resolve({"crm": table(a=ODILE | {"dob": None}, t=TOBIAH), "billing": billing}).master
    assert master.sort("records").drop("entity_id").to_dicts() == [
        {"records": 1, "sources": "crm", **TOBIAH, "plan": None},
        {"records": 2, "sources": "billing; crm", **ODILE, "plan": "gold"},
    ]


def test_every_golden_value_comes_from_the_entitys_own_records():
    result = onefold.resolve(crowd())
    for column in ODILE:
        chosen = result.master.select("entity_id", column).drop_nulls()
        assert set(chosen.rows()) <= set(result.bridge.select("entity_id", column).rows())
