"""The main job, on the data that users bring."""

import datetime
import random

import polars as pl
import pytest
from people import (
    ODILE,
    TOBIAH,
    accuracy,
    among,
    crowd,
    entity_of,
    groups,
    only,
    shops,
    strangers,
    table,
    together,
    true_entities,
)
from score import compare

import onefold
from onefold import OnefoldError, sample

NAME = ("first_name", "last_name")


def test_two_rows_of_one_person():
    result = onefold.resolve(table(a=ODILE, b=ODILE | {"last_name": "Quenevault", "phone": "(502) 555-0117"}))
    assert groups(result) == {frozenset("ab")}
    assert result.bridge["score"].min() > 0.9


def test_two_rows_of_two_people():
    result = onefold.resolve(table(a=ODILE, b=TOBIAH))
    assert groups(result) == {frozenset("a"), frozenset("b")}
    assert result.bridge["score"].to_list() == [None, None]


def test_two_rows_of_one_product():
    titles = table(a={"title": "Zenix ZX-410 Kettle 1.5 L Black"}, b={"title": "ZENIX kettle ZX410, black, 1.5L"})
    assert together(onefold.resolve(titles), "a", "b")


def test_one_row():
    result = onefold.resolve(table(a=ODILE))
    assert result.master.drop("entity_id", "sources").to_dicts() == [{"records": 1, **ODILE}]


def test_a_header_alone(tmp_path):
    (tmp_path / "people.csv").write_text("id,first_name,last_name\n")
    result = onefold.resolve(tmp_path / "people.csv", out=tmp_path / "out")
    assert (result.bridge.height, result.master.height, result.review.height) == (0, 0, 0)
    header = (tmp_path / "out" / "bridge.csv").read_text(encoding="utf-8-sig").strip()
    assert header == "entity_id,source,record_id,score,method,review,id,first_name,last_name"


def test_an_empty_source_beside_a_full_one_changes_nothing():
    assert groups(onefold.resolve({"a": crowd(), "b": crowd().clear()})) == groups(onefold.resolve(crowd()))


@pytest.mark.parametrize("records", [5, 50, 1000])
def test_people_with_no_duplicates_stay_apart(records):
    assert onefold.resolve(strangers(records)).master.height == records


def test_products_with_no_duplicates_stay_mostly_apart():
    """A few siblings differ only in a word that one title leaves out."""
    assert onefold.resolve(shops(400)["left"]).master.height >= 380


def test_empty_columns_change_nothing():
    padded = crowd().with_columns(middle_name=pl.lit(None, pl.String), ssn=pl.lit(""), fax=pl.lit("N/A"))
    assert groups(onefold.resolve(padded)) == groups(onefold.resolve(crowd()))


def test_nothing_but_empty_columns_links_nothing_and_says_so():
    result = onefold.resolve(table(**{key: {"name": None, "email": ""} for key in "abc"}))
    assert result.master.height == 3
    assert "No column" in result.warning


def test_every_row_comes_back_once_as_it_came():
    odd = {"first_name": "  =1+1 ", "last_name": "\U0001f600", "dob": "yesterday", "postcode": "00042"}
    people = among(crowd(100), a=ODILE, b=ODILE, c={}, d=odd, e={"street": "x" * 100_000})
    result = onefold.resolve(people)
    assert result.bridge.select(people.columns).rows() == people.rows()
    assert result.master["records"].sum() == people.height
    assert sorted(result.master["entity_id"]) == sorted(set(result.bridge["entity_id"]))


def test_identical_rows_without_ids_each_get_their_own():
    result = onefold.resolve(pl.DataFrame([ODILE, ODILE, TOBIAH, ODILE]))
    assert result.bridge["record_id"].n_unique() == 4
    assert sorted(result.master["records"]) == [1, 3]


@pytest.mark.parametrize(
    "thin", [{"first_name": "John"}, {"last_name": "Smith", "gender": "M"}, {"city": "Ulverby", "gender": "F"}, {}]
)
def test_identical_thin_records_stay_apart(thin):
    found = entity_of(onefold.resolve(among(crowd(), a=thin, b=thin, c=thin)))
    assert len({found[key] for key in "abc"}) == 3


@pytest.mark.parametrize("shared", [NAME, (*NAME, "street", "city", "postcode"), ("last_name", "phone")])
def test_a_thin_record_never_chains_two_people(shared):
    other = TOBIAH | only(ODILE, "gender", *shared)
    result = onefold.resolve(among(crowd(), a=ODILE, a2=ODILE, b=other, b2=other, thin=only(ODILE, *shared)))
    assert together(result, "a", "a2")
    assert together(result, "b", "b2")
    assert not together(result, "a", "b")


def test_a_merged_entity_matches_on_what_its_members_hold_between_them():
    records = {
        "a": only(ODILE, *NAME, "dob", "email"),
        "b": only(ODILE, *NAME, "dob", "phone"),
        "c": only(ODILE, "email", "phone"),
    }
    assert together(onefold.resolve(among(crowd(), **records)), *records)


def test_an_entity_of_a_thousand_differing_records_comes_out_whole():
    rng, records = random.Random(1), {}
    for n in range(1000):
        record = ODILE | {rng.choice(["gender", "city", "postcode", "email"]): None, "phone": f"502555{n:04}"}
        column = rng.choice([*NAME, "street"])
        at = rng.randrange(3, len(record[column]))
        records[f"o{n}"] = record | {column: record[column][:at] + rng.choice("aeiknrst") + record[column][at + 1 :]}
    result = onefold.resolve(among(crowd(1000), **records))
    assert frozenset(records) in groups(result)
    others = {key: entity for key, entity in entity_of(result).items() if key not in records}
    assert compare({key: true_entities()[key] for key in others}, others)["f1"] > 0.95


def test_duplicate_free_keeps_the_best_of_two_candidates():
    sources = {
        "crm": among(strangers(100), exact=ODILE, near=ODILE | {"first_name": "Odille", "phone": None, "email": None}),
        "billing": table(bill=ODILE),
    }
    assert together(onefold.resolve(sources), "exact", "near", "bill")
    assert {frozenset(["exact", "bill"]), frozenset(["near"])} <= groups(onefold.resolve(sources, duplicate_free=True))


def test_duplicate_free_holds_for_identical_rows_and_through_other_sources():
    people = among(crowd(300), **dict.fromkeys("abcdef", ODILE))
    result = onefold.resolve({f"s{at}": people.gather_every(3, at) for at in range(3)}, duplicate_free=True)
    assert not result.bridge.select("entity_id", "source").is_duplicated().any()
    assert result.master["records"].max() == 3


def test_one_duplicate_free_source_has_no_links():
    assert onefold.resolve(crowd(100), duplicate_free=True).master.height == 100


def test_product_titles_find_their_counterparts():
    found = entity_of(onefold.resolve(shops(600), duplicate_free=True))
    assert compare({key: key.removeprefix("left").removeprefix("right") for key in found}, found)["f1"] > 0.8


@pytest.mark.parametrize(
    "phones",
    [{"phone": "310-555-0199; (502) 555-0117"}, {"phone": "3105550199", "mobile": "502 555 0117"}],
    ids=["one cell", "two columns"],
)
def test_two_phones_compare_as_a_set(phones):
    name = {"first_name": "Odile"}
    records = {"a": name | only(ODILE, "phone"), "b": name | phones, "c": name | only(TOBIAH, "phone")}
    result = onefold.resolve(among(crowd(), **records))
    assert together(result, "a", "b")
    assert not together(result, "a", "c")


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("phone", "212-555-0100"),
        ("email", "frontdesk@example.com"),
        ("dob", "1970-01-01"),
        ("street", "1 Hospital Rd"),
        ("last_name", "UNKNOWN"),
        ("postcode", "00000"),
    ],
)
def test_a_placeholder_counts_as_missing(column, value):
    def with_filler(filler):
        some = pl.int_range(pl.len()) % 10 < 3
        return crowd().with_columns(pl.when(some).then(pl.lit(filler)).otherwise(column).alias(column))

    result = onefold.resolve(with_filler(value))
    assert groups(result) == groups(onefold.resolve(with_filler(None)))
    assert value not in result.master.filter(pl.col("records") > 1)[column]


@pytest.mark.parametrize(
    "spellings",
    [["%d/%m/%Y"], ["%m/%d/%Y"], ["%Y%m%d"], ["%d %B %Y", "%Y-%m-%d", "%b %d, %Y", "%d.%m.%Y", "%Y-%m-%dT00:00:00"]],
)
def test_date_spellings_give_the_clean_files_entities(spellings):
    people = crowd()
    dates = [
        text and datetime.date.fromisoformat(text).strftime(spellings[at % len(spellings)])
        for at, text in enumerate(people["dob"])
    ]
    assert groups(onefold.resolve(people.with_columns(dob=pl.Series(dates)))) == groups(onefold.resolve(people))


def test_a_date_in_three_columns_gives_the_clean_files_entities():
    parts = pl.col("dob").str.split_exact("-", 2).struct.rename_fields(["birth_year", "birth_month", "birth_day"])
    assert groups(onefold.resolve(crowd().with_columns(parts).unnest("dob"))) == groups(onefold.resolve(crowd()))


def test_decimal_commas_give_the_clean_files_entities(tmp_path):
    def resolve(marks, separator):
        for name, frame in shops().items():
            prices = [f"{int(key.removeprefix(name)) * 7919 % 300_000 / 100 + 5:,.2f}" for key in frame["id"]]
            written = pl.Series([price.translate(marks if name == "right" else {}) for price in prices])
            frame.with_columns(price=written).write_csv(tmp_path / f"{name}.csv", separator=separator)
        return groups(onefold.resolve([tmp_path / "left.csv", tmp_path / "right.csv"], duplicate_free=True))

    assert resolve(str.maketrans(",.", ".,"), ";") == resolve({}, ",")


def test_whole_names_and_addresses_match_their_parts():
    people = crowd(800)
    whole = people.gather_every(2, 1).select(
        "id",
        "dob",
        name=pl.concat_str("last_name", "first_name", separator=", "),
        address=pl.concat_str("street", "city", "postcode", separator=", ", ignore_nulls=True),
    )
    assert accuracy(onefold.resolve({"parts": people.gather_every(2), "whole": whole}))["f1"] > 0.92


def test_a_full_name_beside_its_parts_counts_once():
    doubled = crowd().with_columns(full_name=pl.concat_str(NAME, separator=" "))
    assert groups(onefold.resolve(doubled)) == groups(onefold.resolve(crowd()))


def test_a_repeated_id_is_refused_when_it_was_asked_for():
    people = pl.concat([table(k7=ODILE, k8=TOBIAH), table(k7=TOBIAH)])
    with pytest.raises(OnefoldError, match=r"crm.*'k7'.*repeated.*1 and 3"):
        onefold.resolve({"crm": people}, id="id")


def test_a_repeated_id_is_reported_and_is_no_evidence(caplog):
    result = onefold.resolve(pl.concat([table(k7=ODILE), table(k7=TOBIAH)]))
    assert result.bridge["record_id"].n_unique() == result.master.height == 2
    assert "'k7'" in caplog.text


def test_age_is_compared_with_birth_date():
    year, born = datetime.date.today().year, pl.col("dob").str.head(4).cast(pl.Int32)
    home = only(ODILE, *NAME, "street", "postcode")
    dated = among(
        crowd(600).gather_every(2), mother=home | {"dob": "1951-03-19"}, daughter=home | {"dob": "1983-06-02"}
    )
    aged = crowd(600).gather_every(2, 1).with_columns(age=(year - born).cast(pl.String)).drop("dob")
    aged = among(aged, older=home | {"age": str(year - 1951)}, younger=home | {"age": str(year - 1983 - 1)})
    found = groups(onefold.resolve({"dated": dated, "aged": aged}))
    assert {frozenset(["mother", "older"]), frozenset(["daughter", "younger"])} <= found


@pytest.mark.parametrize("columns", [1, 2])
def test_coordinates_tell_the_branches_of_a_chain_apart(columns):
    rng, chains = random.Random(2), ["Bean There Coffee", "Quickstop Market", "Northside Pharmacy", "Pedal Bike Hire"]
    places = [(rng.choice(chains), rng.uniform(48, 54), rng.uniform(-3, 12)) for _ in range(80)]

    def survey(prefix):
        rows = [
            (f"{prefix}{n}", name, f"{north + rng.gauss(0, 1e-4):.5f}", f"{east + rng.gauss(0, 1e-4):.5f}")
            for n, (name, north, east) in enumerate(places)
        ]
        frame = pl.DataFrame(rows, ["id", "name", "lat", "lon"], orient="row")
        return frame if columns == 2 else frame.select("id", "name", location=pl.format("{}, {}", "lat", "lon"))

    result = onefold.resolve({"a": survey("a"), "b": survey("b")})
    assert groups(result) == {frozenset([f"a{n}", f"b{n}"]) for n in range(80)}


def test_a_column_of_people_and_companies():
    people = crowd(200).select("id", "street", "city", "phone", name=pl.concat_str(NAME, separator=" "))
    office, other = only(ODILE, "street", "city", "phone"), only(TOBIAH, "street", "city", "phone")
    records = {
        "firm": office | {"name": "Quennevault Plumbing Ltd"},
        "firm2": office | {"name": "QUENNEVAULT PLUMBING LIMITED", "phone": None},
        "firm3": office | {"name": "Quennevault Plumbing"},
        "owner": office | {"name": "Odile Quennevault"},
        "owner2": office | {"name": "Quennevault, Odile"},
        "rival": other | {"name": "Kestrel Plumbing Ltd"},
        "rival2": other | {"name": "Kestrel Plumbing, Ltd."},
    }
    wanted = [["firm", "firm2", "firm3"], ["owner", "owner2"], ["rival", "rival2"]]
    found = groups(onefold.resolve(among(people, **records)))
    assert sorted(sorted(group) for group in found if group & records.keys()) == wanted


@pytest.mark.parametrize("columns", [NAME, ("phone", "email"), ("street", "city")], ids="-".join)
def test_a_persons_values_in_each_others_columns(columns):
    record = only(ODILE, *NAME, "dob", *columns)
    swapped = record | dict(zip(columns, (record[column] for column in reversed(columns)), strict=True))
    assert together(onefold.resolve(among(crowd(), a=record, b=swapped)), "a", "b")


def test_a_whole_name_in_the_given_name_column():
    record = only(ODILE, *NAME, "dob")
    crammed = record | {"first_name": "Odile Quennevault", "last_name": None}
    assert together(onefold.resolve(among(crowd(), a=record, b=crammed)), "a", "b")


def test_a_products_values_in_the_wrong_column():
    def parted(frame):
        words = pl.col("title").str.splitn(" ", 3).struct
        return frame.select("id", brand=pl.concat_str(words[0], words[1], separator=" "), title=words[2])

    left, right = shops(400).values()
    dirty = pl.concat([parted(right.head(200)), right.tail(200)], how="diagonal")
    found = entity_of(onefold.resolve({"left": parted(left), "right": dirty}, duplicate_free=True))
    assert compare({key: key.removeprefix("left").removeprefix("right") for key in found}, found)["f1"] > 0.75


def test_names_alone_are_not_trusted():
    result = onefold.resolve(crowd(3000).select("id", "first_name", "gender"))
    assert result.warning
    assert result.master.height > 2700


def test_generated_people_are_resolved_well_and_the_estimate_says_so():
    result = onefold.resolve(crowd(6000))
    true = accuracy(result)
    assert true["f1"] > 0.975
    assert result.estimate.precision == pytest.approx(true["precision"], abs=0.03)
    assert result.estimate.recall == pytest.approx(true["recall"], abs=0.05)


@pytest.mark.parametrize("columns", [(*NAME, "dob"), (*NAME, "city"), ("first_name", "street", "phone")], ids="-".join)
def test_scores_mean_what_they_say(columns):
    """With few columns many links are doubtful. Of those scored p, about that share should be right."""
    bridge = onefold.resolve(crowd(6000).select("id", *columns)).bridge
    bridge = bridge.with_columns(truth=pl.col("record_id").replace_strict(true_entities()))
    linked = bridge.with_columns(right=pl.len().over("entity_id", "truth") > 1).drop_nulls("score")
    for low, high, slack in [(0.5, 0.9, 0.15), (0.9, 0.99, 0.06), (0.99, 1.01, 0.015)]:
        band = linked.filter(pl.col("score").is_between(low, high, closed="left"))
        if band.height >= 100 or high > 1:
            assert band["right"].mean() == pytest.approx(band["score"].mean(), abs=slack), (low, band.height)


@pytest.mark.parametrize("name", ["bridge.csv", "master.csv", "review.csv"])
def test_an_output_never_replaces_an_input(name, tmp_path):
    crowd(20).write_csv(tmp_path / name)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(OnefoldError, match=name):
        onefold.resolve(tmp_path / name, out=tmp_path)
    with pytest.raises(OnefoldError, match=name):
        onefold.resolve(tmp_path / name).write(tmp_path / "elsewhere" / "..")
    assert (tmp_path / name).read_bytes() == before


def test_the_sample_has_duplicates_and_nobody_to_ring_or_write_to():
    result = onefold.resolve(sample.path())
    assert result.bridge.height == 1000
    assert 400 < result.master.height < 600
    assert result.warning is None
    digits = result.bridge["phone"].drop_nulls().str.replace_all(r"\D", "")
    assert digits.str.contains(r"^(\d{3}55501\d\d|0*)$").all()
    assert result.bridge["email"].drop_nulls().str.contains(r"(?i)^$|@example\.(com|org|net)$|\.example$").all()
