"""Every setting does what it says, and every mistake gets a message."""

import re

import polars as pl
import pytest
from people import ODILE, TOBIAH, among, config_file, crowd, groups, only, shops, table, together

import onefold
from onefold import OnefoldError

NAME = ("first_name", "last_name")


@pytest.fixture
def run(tmp_path):
    """Resolve with a config's text. One table is the source `crm`."""

    def resolve(text, sources=None, **options):
        sources = crowd(200) if sources is None else sources
        named = sources if isinstance(sources, dict) else {"crm": sources}
        return onefold.resolve(named, config=config_file(tmp_path, text), **options)

    return resolve


def field(result, name):
    return next(field for field in result.model.fields if field.name == name)


def names(result):
    return {field.name for field in result.model.fields}


def test_an_empty_config_changes_nothing(run):
    assert groups(run("")) == groups(onefold.resolve(crowd(200)))


@pytest.mark.parametrize("text", ['id = "ticket"', 'sources.crm.id = "ticket"'])
def test_id(run, text):
    result = run(text, table(a=ODILE | {"ticket": "007"}, b=TOBIAH | {"ticket": "008"}))
    assert result.bridge["record_id"].to_list() == ["007", "008"]


def test_duplicate_free(run):
    assert run("duplicate_free = true").master.height == 200


@pytest.mark.parametrize(
    "text", ["sources.crm.duplicate_free = true", "duplicate_free = true\nsources.web.duplicate_free = false"]
)
def test_duplicate_free_for_one_source(run, text):
    sources = {"crm": table(a=ODILE, b=ODILE, t=TOBIAH), "web": table(u=TOBIAH, v=TOBIAH | {"phone": None})}
    assert groups(run(text, sources)) == {frozenset("a"), frozenset("b"), frozenset("tuv")}


def test_match_on(run):
    result = run('match_on = ["first_name", "last_name", "dob"]')
    assert groups(result) == groups(onefold.resolve(crowd(200).select("id", *NAME, "dob")))
    assert "email" in result.master.columns


def test_threshold(run):
    people = crowd().select("id", *NAME, "city")
    default = run("", people)
    threshold = default.bridge["score"].quantile(0.3, "lower")
    strict = run(f"threshold = {threshold}", people)
    assert strict.bridge["score"].min() >= threshold
    assert strict.master.height > default.master.height


def test_a_low_threshold_links_what_the_default_does_not(run):
    people = crowd(1500).select("id", *NAME, "city")
    assert run("threshold = 0.05", people).master.height < run("", people).master.height


@pytest.mark.parametrize("threshold", [0, 1])
def test_the_ends_of_the_threshold_are_allowed(run, threshold):
    assert run(f"threshold = {threshold}").master["records"].sum() == 200


def test_an_option_beats_the_config(run):
    assert run("threshold = 0.99", threshold=0.6).model.threshold == 0.6


def test_prior(run):
    result = run("prior = -60")
    assert result.model.prior == -60
    assert result.master.height > 180


def test_look_alikes(run):
    people = among(crowd(), a=ODILE, twin=ODILE | {"first_name": "Maren", "email": None})
    assert not together(run("", people), "a", "twin")
    assert together(run("look_alikes = false", people), "a", "twin")


def test_must_match(run):
    card = {"card": "55120-A"}
    people = among(crowd(200), a=ODILE | card, b=TOBIAH | card, c={"card": "90417-C"}, d={"gender": "F"}, e={})
    assert not together(run("", people), "a", "b")
    assert set(map(frozenset, ["ab", "c", "d", "e"])) <= groups(run('must_match = [["card"]]', people))


def test_must_match_needs_all_the_fields_of_a_list(run):
    third = {"first_name": "Ilse", "last_name": "Oyelaran", "dob": ODILE["dob"], "postcode": "77120"}
    people = among(crowd(200), a=ODILE, b=TOBIAH | only(ODILE, "dob", "postcode"), c=third)
    assert {frozenset("ab"), frozenset("c")} <= groups(run('must_match = [["birth_date", "postcode"]]', people))


def test_must_match_joins_identical_thin_records(run):
    people = among(crowd(200), a=only(ODILE, "postcode"), b=only(ODILE, "postcode"))
    assert together(run('must_match = [["postcode"]]', people), "a", "b")


def test_never_match_holds_through_a_record_without_the_field(run):
    people = among(crowd(200), a=ODILE, b=ODILE | {"gender": "M"}, c=ODILE | {"gender": None})
    assert together(run("", people), "a", "b", "c")
    result = run('never_match = ["gender"]', people)
    assert not together(result, "a", "b")
    assert together(result, "a", "c") or together(result, "b", "c")


def test_never_match_beats_must_match(run):
    people = among(crowd(200), a=ODILE, b=ODILE | {"gender": "M"})
    assert not together(run('must_match = [["email"]]\nnever_match = ["gender"]', people), "a", "b")


def test_rules_are_saved_with_the_model(run, tmp_path):
    people = among(crowd(200), a=ODILE, b=TOBIAH | only(ODILE, "phone"))
    run('must_match = [["phone"]]', people, out=tmp_path / "out")
    assert together(onefold.resolve(people, model=tmp_path / "out" / "model.zip"), "a", "b")


def test_ignore(run):
    result = run('sources.crm.ignore = ["email", "phone"]')
    assert groups(result) == groups(onefold.resolve(crowd(200).drop("email", "phone")))


def test_columns(run):
    misleading = crowd(200).rename({"last_name": "city", "city": "notes"})
    result = run('[sources.crm.columns]\nsurname = "city"\ncity = "notes"', misleading)
    assert names(result) == names(run(""))
    assert groups(result) == groups(run(""))


def test_several_columns_make_one_value(run):
    parted = pl.col("street").str.splitn(" ", 2).struct.rename_fields(["p", "q"])
    result = run('sources.crm.columns.street = ["p", "q"]', crowd(200).with_columns(parted).unnest("street"))
    assert groups(result) == groups(run(""))


def test_styles(run):
    sources = {"crm": table(a=ODILE | {"dob": "03/04/1971"}), "web": table(b=ODILE | {"dob": "1971-03-04"})}
    strict = 'never_match = ["birth_date"]\nsources.crm.styles.birth_date = '
    assert together(run(strict + '"month-first"', sources), "a", "b")
    assert not together(run(strict + '"day-first"', sources), "a", "b")


def test_kind(run):
    people = among(crowd(200).drop("phone"), a={"x": "+1 502 555 0117"}, b={"x": "5025550117"}, c={"x": "2085550164"})
    result = run('must_match = [["line"]]\nsources.crm.columns.line = "x"\nfields.line.kind = "phone"', people)
    assert field(result, "line").kind == "phone"
    assert {frozenset("ab"), frozenset("c")} <= groups(result)


@pytest.mark.parametrize("comparison", ["equal", "code", "name", "grams", "words", "contained"])
def test_compare(run, comparison):
    result = run(f'fields.surname.compare = "{comparison}"', among(crowd(200), a=ODILE, b=ODILE | {"email": None}))
    assert list(field(result, "surname").weights) == [comparison]
    assert together(result, "a", "b")


def test_group(run):
    def score(text):
        contact = only(ODILE, "street", "phone")
        weights = "".join(f"fields.{name}.weights.same = 3\nfields.{name}.by_frequency = false\n" for name in contact)
        people = among(crowd(200), a=contact, b=contact | {"gender": "F"})
        return run(f"prior = -2\nlook_alikes = false\n{weights}{text}", people).bridge["score"][-1]

    # Odds of 2 ** (3 + 3 - 2) when each counts, and lower when the two count as one.
    assert score("") == pytest.approx(16 / 17, abs=0.01)
    assert score('fields.phone.group = "address"') < 0.9


def test_placeholders(run):
    people = among(crowd(200), a=only(ODILE, "phone"), b=only(ODILE, "phone", "gender"))
    assert together(run("", people), "a", "b")
    assert not together(run('fields.phone.placeholders = ["(502) 555-0117"]', people), "a", "b")


@pytest.mark.parametrize("key", ["weights.different", "weights.equal.different"])
def test_weights(run, key):
    people = among(crowd(200), a=ODILE, b=ODILE | {"gender": "M"})
    result = run(f"fields.gender.{key} = -60", people)
    assert field(result, "gender").weights["equal"]["different"] == -60
    assert not together(result, "a", "b")


def test_buckets(run):
    people = among(crowd(200), a=ODILE, b=ODILE | {"phone": None}, c=ODILE | {"email": None})
    result = run('[[buckets]]\non = ["email", "surname:sound"]\ncap = 7', people)
    assert [(rule.parts, rule.cap) for rule in result.model.rules] == [(("email", "surname:sound"), 7)]
    assert {frozenset("ab"), frozenset("c")} <= groups(result)


@pytest.mark.parametrize("key", ["exact", "sound", "initial", "start", "words", "word_pairs", "gram_pairs"])
def test_bucket_keys(run, key):
    people = among(crowd(200), a=ODILE, b=ODILE | {"phone": None})
    assert together(run(f'[[buckets]]\non = "street:{key}"', people), "a", "b")


def test_a_config_adjusts_a_saved_model(run):
    people = table(a=ODILE, b=ODILE | {"gender": "M"})
    assert together(run("", people, model="people"), "a", "b")
    assert not together(run('never_match = ["gender"]', people, model="people"), "a", "b")
    assert not together(run("fields.gender.weights.different = -60", people, model="people"), "a", "b")


def unlike_sources():
    people = crowd(300)
    whole = people.gather_every(2, 1).select(
        "id",
        pl.format("{} {}", *NAME).alias('Name "in full"'),
        pl.col("dob").str.to_date().dt.strftime("%m/%d/%Y").alias("D.O.B."),
        pl.concat_str("street", "city", "postcode", separator=", ").alias("Straße"),
        pl.lit("2024-01-05").alias("created\nat"),
    )
    return {"crm": people.gather_every(2), "web shop.v2": whole}


def priced_shops():
    return {
        name: frame.with_columns(price=pl.col("id").str.extract(r"\d+", 0) + ",95", maker=pl.col("title").str.head(12))
        for name, frame in shops(120).items()
    }


@pytest.mark.parametrize("switched_on", [False, True], ids=["as written", "switched on"])
@pytest.mark.parametrize("sources", [lambda: {"crm": crowd()}, unlike_sources, shops, priced_shops])
def test_init_round_trips(run, sources, switched_on):
    text = onefold.init(sources())
    if switched_on:
        learned = r"(threshold|prior|compare|group|placeholders|weights\.\w+|on|cap) = |\[\[buckets"
        text, count = re.subn(rf"(?m)^# (?={learned})", "", text)
        assert count > 10
    assert groups(run(text, sources())) == groups(onefold.resolve(sources()))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("treshold = 0.5", ["treshold", "'threshold'", "must_match"]),
        ("threshold = 5", ["threshold", "1"]),
        ('threshold = "high"', ["threshold", "number"]),
        ("threshold = nan", ["threshold"]),
        ('duplicate_free = "yes"', ["duplicate_free", "boolean"]),
        ("threshold = ", ["onefold.toml", "line 1"]),
        ('id = "key"', ["id", "'key'", "first_name"]),
        ('match_on = ["surname"]', ["match", "'surname'", "last_name"]),
        ('must_match = [["born"]]', ["must_match", "'born'", "birth_date"]),
        ('never_match = ["sex"]', ["never_match", "'sex'", "gender"]),
        ('sources.cmr.id = "id"', ["sources", "'cmr'", "crm"]),
        ("sources.crm.skip = []", ["sources.crm.skip", "ignore"]),
        ('sources.crm.id = "key"', ["sources.crm.id", "first_name"]),
        ('sources.crm.ignore = ["fax"]', ["sources.crm.ignore", "'fax'", "phone"]),
        ('sources.crm.columns.surname = "family"', ["sources.crm.columns.surname", "last_name"]),
        ('sources.crm.columns.surname = ["last_name", "id"]', ["'id'", "surname"]),
        ('sources.crm.styles.birth_date = "us"', ["sources.crm.styles.birth_date", "month-first", "day-first"]),
        ('sources.crm.styles.dob = "day-first"', ["sources.crm.styles", "birth_date"]),
        ('fields.shoe.kind = "number"', ["fields", "'shoe'", "surname"]),
        ('fields.city.kind = "town"', ["fields.city.kind", "'town'", "postcode"]),
        ("fields.city.weight = 2", ["fields.city.weight", "weights"]),
        ('fields.city.compare = "fuzzy"', ["fields.city.compare", "grams"]),
        ("fields.city.weights.close = 2", ["fields.city.weights", "'close'", "typo"]),
        ("fields.city.weights.name.same = 2", ["fields.city.weights", "code"]),
        ("fields.city.weights.same = 500", ["fields.city.weights.same:", "60"]),
        ('[[buckets]]\non = ["zip"]', ["buckets", "'zip'", "postcode"]),
        ('[[buckets]]\non = ["city:soundex"]', ["buckets", "'soundex'", "sound"]),
        ('[[buckets]]\non = ["city"]\nsize = 5', ["buckets", "size", "cap"]),
        ('[[buckets]]\non = ["city"]\ncap = 1', ["buckets", "cap", "2"]),
        ("[[buckets]]\ncap = 5", ["buckets", "on"]),
    ],
)
def test_a_mistake_names_the_key_and_the_choices(run, text, words):
    with pytest.raises(OnefoldError) as error:
        run(text + "\n", crowd(30))
    assert [word for word in words if word not in str(error.value)] == [], str(error.value)


def test_a_mistake_is_refused_beside_a_saved_model_too(run):
    with pytest.raises(OnefoldError, match=r"fields.*'surnam'.*surname"):
        run("fields.surnam.weights.same = 3", model="people")


def test_a_missing_config_gets_a_message(tmp_path):
    with pytest.raises(OnefoldError, match=r"absent\.toml"):
        onefold.resolve(crowd(5), config=tmp_path / "absent.toml")
