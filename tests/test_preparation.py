"""The user's own steps under [prepare]."""

import polars as pl
import pytest
from people import ODILE, TOBIAH, among, config_file, crowd, entity_of, only, table, together

import onefold
from onefold.config import load
from onefold.errors import OnefoldError
from onefold.match.standardise import standardise
from onefold.match.table import Table
from onefold.model import Layout, Reading
from onefold.source import Source


@pytest.fixture
def cleaned(tmp_path):
    """The standardised values of the column `main`, read as one kind."""

    def clean(steps, kind, main, field=None, **others):
        frame = pl.DataFrame({"main": main, **others}, dict.fromkeys(["main", *others], pl.String))
        layout = Layout(source="s", readings=(Reading(field=kind, kind=kind, columns=("main",)),))
        preparation = load(config_file(tmp_path, f"[prepare]\n{steps}")).prepare
        return standardise([Table(Source("s", frame))], [layout], preparation)[0][field or kind].rows().to_list()

    return clean


@pytest.fixture
def run(tmp_path):
    return lambda steps, people, **options: onefold.resolve(
        people, config=config_file(tmp_path, f"[prepare]\n{steps}"), **options
    )


def master_row(result, record):
    return result.master.row(by_predicate=pl.col("entity_id") == entity_of(result)[record], named=True)


def given_name_level(result, a, b):
    return result.explain(a, b).evidence.row(by_predicate=pl.col("field") == "given_name", named=True)["level"]


@pytest.mark.parametrize(
    ("equivalents", "typed", "read"),
    [
        ('Sec = "Sector"', "SEC. 4, sec-5", "sector 4 sector 5"),
        ('Sec = "Sector"', "Second insec", "second insec"),
        ('"H No" = "House", H = "Hall"', "h  no 4, H 5", "house 4 hall 5"),
        ('A = "B", B = "C"', "a b", "b c"),
        ('"S/O" = "son of"', "Amit s/o Ravi", "amit son of ravi"),
        ('Near = ""', "near Old Fort", "old fort"),
        ('"ул" = "street"', "УЛ Mira", "street mira"),
        ('"(x)" = "$1 y"', "a(x)b", "a 1 y b"),
    ],
)
def test_equivalents_replace_whole_words_once(cleaned, equivalents, typed, read):
    assert cleaned(f"equivalents = {{ {equivalents} }}", "category", [typed]) == [read]


def test_equivalents_add_to_those_built_in(cleaned):
    assert set(cleaned('equivalents = { Marg = "Road" }', "street", ["4 Tilak Marg", "4 Tilak Rd"])) == {"4 tilak rd"}


def test_only_a_columns_own_equivalents_reach_a_code(cleaned):
    steps = 'equivalents = { sec = "sector" }\ncolumns.main.equivalents = { googlemail = "gmail" }'
    assert cleaned(steps, "email", ["sec@googlemail.com"]) == ["sec@gmail.com"]


def test_an_ampersand_is_read_as_and(cleaned):
    typed = ["Salt & Vine", "Salt&Vine", "Salt &amp; Vine", "Salt and Vine"]
    assert set(cleaned("ampersand = true", "title", typed)) == {"salt and vine"}
    assert cleaned("", "title", typed[:1]) == ["salt vine"]


def test_placeholders_add_to_those_built_in(cleaned):
    steps = 'placeholders = ["walk-in", "?"]\ncolumns.main.placeholders = "Head Office"'
    typed = ["WALK IN", "head office", "N/A", "walk-in clinic"]
    assert cleaned(steps, "category", typed) == [None, None, None, "walk in clinic"]


def test_a_placeholder_is_never_golden(run):
    notes = {"a": "see file", "b": "see file", "c": "vip"}
    people = among(crowd(60), **{key: ODILE | {"notes": note} for key, note in notes.items()})
    assert master_row(run('placeholders = ["See file"]', people), "a")["notes"] == "vip"


@pytest.mark.parametrize(
    ("kind", "typed"), [("given_name", ["Raju", "Rajesh"]), ("full_name", ["Raju Rao", "Rajesh Rao"])]
)
def test_a_nickname_is_read_as_its_name(cleaned, kind, typed):
    assert cleaned('nicknames = { Rajesh = ["RAJU"] }', kind, typed, "given_name") == ["rajesh", "rajesh"]


def test_a_nickname_links_two_records(run):
    people = among(crowd(150), a=ODILE | {"email": None}, b=ODILE | {"first_name": "Pucette", "email": None})
    assert given_name_level(run("", people), "a", "b") == "different"
    result = run('nicknames = { Odile = "Pucette" }', people)
    assert given_name_level(result, "a", "b") == "same"
    assert together(result, "a", "b")


def test_a_nickname_may_stand_for_two_names(run):
    names = ("Odile", "Ottoline", "Pucette", "William", "Bill")
    people = among(crowd(150), **{name: ODILE | {"first_name": name} for name in names})
    result = run('nicknames = { Odile = "Pucette", Ottoline = "Pucette", Wilhelm = "Bill" }', people)
    assert given_name_level(result, "Odile", "Pucette") == given_name_level(result, "Ottoline", "Pucette") == "nickname"
    assert given_name_level(result, "Odile", "Ottoline") == "different"
    assert given_name_level(result, "William", "Bill") == "nickname"


def test_gaps_are_filled_from_other_columns_in_turn(cleaned):
    columns = {
        "main": ["a", None, "n/a", "void", None],
        "second": ["x", "b", "none", "d", None],
        "third": [*"xxcx", None],
    }
    steps = 'placeholders = "void"\ncolumns.main.fill_from = ["second", "third"]'
    assert cleaned(steps, "category", **columns) == ["a", "b", "c", "d", None]


def test_a_filled_value_reaches_the_master_but_not_the_bridge(run):
    result = run('columns.city.fill_from = "depot"', among(crowd(60), a=ODILE | {"city": None, "depot": "Ulverby"}))
    assert master_row(result, "a")["city"] == "Ulverby"
    assert result.bridge.filter(record_id="a")["city"].item() is None


def test_a_constant_is_golden_but_never_evidence(run):
    people = among(crowd(150), a=ODILE | {"city": None}, b=ODILE | {"city": None}, c=ODILE, t=TOBIAH | {"city": None})
    result = run('columns.city.fill_with = "Nowhere"', people)
    assert result.bridge.equals(run("", people).bridge)
    assert [master_row(result, record)["city"] for record in "at"] == ["Ulverby", "Nowhere"]
    origin = result.lineage.filter(entity_id=entity_of(result)["t"], column="city")
    assert origin.select("value", "source", "record_id", "rule").rows() == [("Nowhere", None, None, "constant")]


def test_a_value_is_added_to_the_address_that_lacks_it(cleaned):
    steps = 'equivalents = { Sec = "Sector" }\ncolumns.main = { append = "sector", label = "Sector" }'
    typed = ["12 Mill Rd", "12 Mill Rd Sec 12", "12 Mill Road, Sector 12, Noida", "12 Mill Rd", "12 Mill Rd", None]
    found = cleaned(steps, "street", typed, sector=["12", "12", "12", "Sec-12", "n/a", "12"])
    assert found == [*["12 mill rd sector 12"] * 4, "12 mill rd", None]


def test_an_addition_needs_no_label(cleaned):
    found = cleaned('columns.main.append = "zone"', "street", ["3 Fen Ct", "3 Fen Ct North"], zone=["North", "North"])
    assert found == ["3 fen ct n"] * 2


def test_rows_that_are_too_empty_are_set_aside(run):
    thin = only(ODILE, "first_name", "last_name", "dob", "phone", "email") | {"city": "unknown"}
    people = among(crowd(150), a=ODILE, b=thin, c=thin, d=thin | {"city": "Ulverby"})
    assert together(run("max_empty = 4", people), *"abcd")

    result = run("max_empty = 3", people)
    assert together(result, "a", "d")
    aside = result.bridge.filter(pl.col("record_id").is_in(["b", "c"]))
    assert (
        aside.select("score", "method", "review").rows() == [(None, "set aside: more than 3 empty fields", False)] * 2
    )
    assert only(master_row(result, "b"), "records", "first_name", "city") == {
        "records": 1,
        "first_name": "Odile",
        "city": None,
    }


@pytest.mark.parametrize("options", [{"threshold": 0.0}, {"method": "shared", "min_shared": 1}, {"method": "tfidf"}])
def test_no_method_links_rows_that_are_set_aside(run, options):
    thin = only(ODILE, "first_name", "last_name", "street", "email")
    result = run("max_empty = 3", table(a=ODILE, b=thin, c=thin, t=TOBIAH), **options)
    assert [master_row(result, record)["records"] for record in "bc"] == [1, 1]


def test_a_saved_model_keeps_the_steps(run, tmp_path):
    people = among(crowd(150), a=ODILE, b=ODILE | {"first_name": "Pucette"}, c=only(ODILE, "email"))
    first = run('max_empty = 4\nnicknames = { Odile = "Pucette" }', people, out=tmp_path / "out")
    again = onefold.resolve(people, model=tmp_path / "out" / "model.zip")
    assert again.bridge.equals(first.bridge)
    assert given_name_level(again, "a", "b") == "same"


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ('columns.cty.fill_with = "x"', "prepare.columns: 'cty' is not known. Did you mean 'city'"),
        ('columns.city.fill_from = "town"', "prepare.columns.city.fill_from: 'town' is not known.*Choose from: dob"),
        ('columns.street.append = "Sector"', "prepare.columns.street.append: 'Sector' is not known"),
        ('columns.street.label = "Sector"', "prepare.columns.street: label needs append"),
        ('columns.city.fill = "x"', "prepare.columns.city.fill: 'fill' is not known.*fill_from"),
        ('nicknames = { "Mary Ann" = "Mae" }', "prepare.nicknames.Mary Ann: each name must be one word"),
        ("max_empty = -1", "prepare.max_empty: must be greater than or equal to 0"),
    ],
)
def test_a_mistake_is_refused(run, steps, message):
    with pytest.raises(OnefoldError, match=message):
        run(steps, table(a=ODILE, t=TOBIAH))
