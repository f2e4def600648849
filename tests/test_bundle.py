"""Saved models, and the ready one."""

import json
import re
import zipfile

import polars as pl
import pytest
from people import ODILE, TOBIAH, accuracy, among, crowd, groups, only, strangers, table, together

import onefold
from onefold import OnefoldError
from onefold.model import bundle


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    out = tmp_path_factory.mktemp("saved")
    onefold.resolve(crowd(1000), out=out)
    return out / "model.zip"


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def edited(saved, path, change):
    files = contents(saved)
    settings = json.loads(files["model.json"])
    change(settings)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in (files | {"model.json": json.dumps(settings)}).items():
            archive.writestr(name, text)
    return path


def test_a_bundle_is_versioned_json(saved):
    files = {name: json.loads(text) for name, text in contents(saved).items()}
    assert files["model.json"]["format"] == bundle.FORMAT


def test_a_model_serves_new_records(saved):
    result = onefold.resolve(crowd(1000, start=3000), model=saved)
    assert accuracy(result)["f1"] > 0.96
    assert result.model.fields == bundle.load(saved).fields


@pytest.mark.parametrize("slips", [False, True], ids=["forty orders", "forty orders with slips"])
def test_a_bundle_holds_no_value_that_singles_out_a_person(slips, tmp_path):
    records = {f"o{n}": ODILE | {"order": f"A{n * 7919:06}"} for n in range(40)}
    for n, record in enumerate(records.values() if slips else ()):
        record["first_name"] = f"Od{'abcdefghijklmnopqrst'[n % 20]}le"
    people = among(crowd(1000), **records)
    onefold.resolve(people, out=tmp_path)
    held = set(re.findall(r'"([^"]*)"', "".join(contents(tmp_path / "model.zip").values()).lower()))
    private = {value.lower().replace("-", "") for key, value in ODILE.items() if key != "gender"}
    private |= {*people["email"].drop_nulls().str.to_lowercase(), *people["phone"].drop_nulls()}
    assert held & private <= {"none@example.com", "0000000000"}


def test_a_households_phone_is_not_saved_as_a_placeholder(tmp_path):
    names = ["Odile", "Bram", "Cosima", "Dov", "Elske", "Fenna"]
    family = {name: ODILE | {"first_name": name, "dob": f"{1960 + 7 * n}-05-1{n}"} for n, name in enumerate(names)}
    onefold.resolve(among(crowd(), **family), out=tmp_path)
    assert ODILE["phone"] not in "".join(contents(tmp_path / "model.zip").values())


DAMAGE = {
    "newer": (lambda model: model.update(format=bundle.FORMAT + 1), "newer"),
    "no fields": (lambda model: model.pop("fields"), "damaged|not a model"),
    "wordy prior": (lambda model: model.update(prior="high"), "prior"),
    "huge prior": (lambda model: model.update(prior=1e9), "prior"),
    "threshold": (lambda model: model.update(threshold=7), "threshold"),
    "unknown kind": (lambda model: model["fields"][0].update(kind="aura"), "aura"),
    "unknown field": (lambda model: model["rules"][0].update(parts=["shoe"]), "shoe"),
    "empty rule": (lambda model: model["rules"][0].update(parts=[]), "parts"),
    "negative cap": (lambda model: model["rules"][0].update(cap=-1), "cap"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_bundle_gets_a_message(damage, saved, tmp_path):
    change, message = DAMAGE[damage]
    path = edited(saved, tmp_path / "edited.zip", change)
    with pytest.raises(OnefoldError, match=rf"edited\.zip.*({message})"):
        onefold.resolve(crowd(20), model=path)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: b"id,name\n",
        lambda data: data[:-200],
        lambda data: data[:45] + b"\xff" * 99 + data[144:],
    ],
    ids=["empty", "text", "cut short", "overwritten"],
)
def test_a_file_that_is_no_bundle_gets_a_message(spoil, saved, tmp_path):
    (tmp_path / "spoilt.zip").write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(OnefoldError, match=r"spoilt\.zip"):
        onefold.resolve(crowd(20), model=tmp_path / "spoilt.zip")


def test_a_missing_bundle_gets_a_message(tmp_path):
    with pytest.raises(OnefoldError, match=r"absent\.zip"):
        onefold.resolve(crowd(20), model=tmp_path / "absent.zip")


def test_a_model_for_other_data_gets_a_message(saved):
    with pytest.raises(OnefoldError, match=r"parts.*given_name"):
        onefold.resolve({"parts": table(a={"title": "Hex bolt M8"}, b={"title": "Wing nut M6"})}, model=saved)


def test_the_ready_model_has_every_person_field_and_nothing_from_any_file():
    model = bundle.load("people")
    assert {field.name for field in model.fields} == {
        *("given_name", "middle_name", "surname", "suffix", "gender", "birth_date"),
        *("street", "unit", "city", "postcode", "region", "phone", "email"),
    }
    assert model.layouts == ()
    assert not any(field.placeholders or field.frequencies or field.vocabularies for field in model.fields)


@pytest.mark.parametrize(
    ("columns", "least"),
    [
        ({"Forename": "first_name", "Surname": "last_name", "Born": "dob", "ZIP": "postcode"}, 0.93),
        ({"Customer": pl.format("{} {}", "first_name", "last_name"), "Address": "street", "Tel": "phone"}, 0.85),
        ({"Vorname": "first_name", "Nachname": "last_name", "Geburtsdatum": "dob"}, 0.88),
        ({"fname": "first_name", "lname": "last_name", "mail": "email", "town": "city"}, 0.85),
    ],
    ids=["postcode", "full name", "three columns", "email"],
)
def test_the_ready_model_resolves_other_headers_and_fewer_columns(columns, least):
    assert accuracy(onefold.resolve(crowd(2000).select("id", **columns), model="people"))["f1"] > least


def test_the_ready_model_on_three_rows():
    people = table(a=ODILE, b=only(ODILE, "last_name", "dob", "phone") | {"first_name": "Odille"}, c=TOBIAH)
    assert groups(onefold.resolve(people, model="people")) == {frozenset("ab"), frozenset("c")}


def test_the_ready_model_keeps_strangers_twins_and_generations_apart():
    twin = ODILE | {"first_name": "Maren", "email": None}
    junior = TOBIAH | {"last_name": "Wrzesniak Jr", "dob": None, "email": None}
    people = among(strangers(300), a=ODILE, twin=twin, b=TOBIAH | {"last_name": "Wrzesniak Sr"}, junior=junior)
    result = onefold.resolve(people, model="people")
    assert not together(result, "a", "twin")
    assert not together(result, "b", "junior")
    assert result.master.height == 304
