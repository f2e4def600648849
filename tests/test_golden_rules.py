"""The user's own rules under [golden], and the lineage of golden values."""

import json

import polars as pl
import pytest
from people import ODILE, TOBIAH, assert_same, config_file, crowd, only, table

import onefold
from onefold.errors import OnefoldError
from onefold.golden.dates import moments

ADDRESS = ("street", "city", "postcode")
MOVED = only(TOBIAH, *ADDRESS)
# One person. The order of arrival is not the order of `seen`.
SOURCES = {
    "crm": table(
        a=ODILE | {"plan": "basic", "agent": "Ida", "seen": "2021-06-01"},
        b=ODILE | {"plan": "gold", "agent": "Ida", "seen": "2019-01-05", "city": None},
        c=ODILE | MOVED | {"plan": "premium plus", "agent": None, "seen": "2023-02-11 08:00"},
    ),
    "billing": table(
        d=ODILE | {"plan": "trial", "agent": "Joe", "seen": "2023-02-11 07:00"},
        e=ODILE | {"plan": "GOLD", "agent": "Kim", "seen": None},
        f=ODILE | {"plan": "N/A", "agent": "Lee", "seen": "2018-03-03"},
    ),
}


@pytest.fixture
def run(tmp_path):
    def resolve(rules, sources=SOURCES, **options):
        text = f'id = "id"\nmust_match = ["email"]\n[golden]\n{rules}'
        return onefold.resolve(sources, config=config_file(tmp_path, text), **options)

    return resolve


def golden(result):
    (record,) = result.master.to_dicts()
    return record


def origins(result, column):
    return result.lineage.filter(column=column).select("value", "source", "record_id", "rule").rows()


@pytest.mark.parametrize(
    ("rule", "origin"),
    [
        ('"longest"', ("premium plus", "crm", "c", "longest")),
        ('"oldest"', ("basic", "crm", "a", "oldest")),
        ('"newest"', ("GOLD", "billing", "e", "newest")),
        ('{ rule = "oldest", date = "seen" }', ("gold", "crm", "b", "oldest")),
        ('{ rule = "newest", date = "seen" }', ("premium plus", "crm", "c", "newest")),
        ('{ sources = ["billing", "crm"] }', ("trial", "billing", "d", "source-priority")),
        ('{ rule = "source-priority", sources = "crm" }', ("premium plus", "crm", "c", "source-priority")),
    ],
)
def test_each_rule_and_its_lineage(run, rule, origin):
    result = run(f"columns.plan = {rule}")
    assert golden(result)["plan"] == origin[0]
    assert origins(result, "plan") == [origin]
    assert golden(result)["agent"] == "Ida"


def test_a_column_overrides_the_default(run):
    found = golden(run('default = "newest"\ndate = "seen"\ncolumns.plan = "most-frequent"'))
    assert (found["agent"], found["plan"].lower()) == ("Joe", "gold")


def test_a_column_is_named_by_its_field_or_any_header(run):
    sources = {
        "crm": table(a=ODILE),
        "billing": table(b=ODILE | {"first_name": "Odi"}).rename({"first_name": "Forename"}),
    }
    for name in ("given_name", "first_name", "Forename"):
        assert golden(run(f'columns.{name} = "newest"', sources))["first_name"] == "Odi"


def test_each_source_may_have_its_own_date_column(run):
    sources = SOURCES | {"billing": SOURCES["billing"].rename({"seen": "billed"}).with_columns(billed=pl.lit("2024"))}
    assert golden(run('default = "newest"\ndate = ["seen", "billed"]', sources))["plan"] == "trial"


@pytest.mark.parametrize(
    "ascending",
    [
        ["2020", "2 Jan 2020", "2020-01-02T00:00:01", "2020-01-02 09:30:00.25", "2020-01-02 09:30:00.5"],
        ["12/25/2019", "01/02/2020 12:10 AM", "01/02/2020 11:00 am", "01/02/2020 1:00 PM", "02/01/2020"],
        ["25/12/2019", "02/01/2020", "01/02/2020"],
        ["2020-01-02T10:00:00+05:30", "2020-01-02T05:00:00Z", "2020-01-02T01:00:00-08:00"],
        ["2017-01-01", "1500000000", "1500000000001", "2018-01-01"],
    ],
)
def test_dates_and_times_are_put_in_order(ascending):
    assert (moments(pl.Series(ascending)).diff()[1:] > 0).to_list() == [True] * (len(ascending) - 1)


@pytest.mark.parametrize("name", ["address", "street", "postcode"])
def test_an_address_moves_as_a_whole(run, name):
    assert only(golden(run(f'columns.{name} = {{ rule = "newest", date = "seen" }}')), *ADDRESS) == MOVED


def test_the_oldest_address_keeps_its_gap(run):
    found = golden(run('default = "oldest"\ndate = "seen"', {"crm": SOURCES["crm"]}))
    assert only(found, *ADDRESS) == only(ODILE, *ADDRESS) | {"city": None}


def test_all_values_are_listed_with_their_sources(run):
    result = run('columns.agent = "all"\ncolumns.plan = "all"')
    assert json.loads(golden(result)["agent"])[0] == {"value": "Ida", "sources": ["crm"]}
    assert [(item["value"].lower(), item["sources"]) for item in json.loads(golden(result)["plan"])][:2] == [
        ("gold", ["billing", "crm"]),
        ("premium plus", ["crm"]),
    ]
    assert sorted(origins(result, "agent"))[1:] == [
        ("Joe", "billing", "d", "all"),
        ("Kim", "billing", "e", "all"),
        ("Lee", "billing", "f", "all"),
    ]


def test_the_lists_of_an_address_line_up(run):
    found = golden(run('columns.address = "all"'))
    lists = ([item["value"] for item in json.loads(found[column])] for column in ("street", "city"))
    assert list(zip(*lists, strict=True)) == [
        ("48 Tamarisk Rd", "Ulverby"),
        ("1903 Kestrel Ave", "Ixworth"),
        ("48 Tamarisk Rd", None),
    ]


def test_a_column_follows_anothers_winner(run):
    result = run(
        'columns = { seen = { follow = "agent" }, agent = { follow = "plan" }, plan = { sources = "billing" } }'
    )
    assert origins(result, "agent") == [("Joe", "billing", "d", "follow plan")]
    assert golden(result)["seen"] == "2023-02-11 07:00"


def test_a_follower_keeps_the_winners_gap(run):
    found = golden(run('default = { follow = "plan" }\ncolumns.plan = "longest"'))
    assert only(found, "agent", *ADDRESS) == MOVED | {"agent": None}


def test_without_a_winner_to_follow_the_most_frequent_survives(run):
    result = run('columns.agent.follow = "plan"', {"crm": SOURCES["crm"].with_columns(plan=pl.lit("n/a"))})
    assert [(value, rule) for value, _, _, rule in origins(result, "agent")] == [("Ida", "most-frequent")]


@pytest.mark.parametrize(
    "choose",
    [
        lambda candidates: max(own.value for own in candidates),
        lambda candidates: next(own for own in candidates if own.row["agent"] == "Joe" and own.column == "plan"),
    ],
)
def test_a_function_chooses_a_value(run, choose):
    result = run('columns.plan.function = "choose"', functions={"choose": choose})
    assert origins(result, "plan") == [("trial", "billing", "d", "function choose")]


def test_a_function_makes_a_value(run):
    functions = {"join": lambda candidates: "+".join(sorted({own.value for own in candidates})), "drop": lambda _: None}
    result = run('columns = { agent.function = "join", plan.function = "drop" }', functions=functions)
    assert only(golden(result), "agent", "plan") == {"agent": "Ida+Joe+Kim+Lee", "plan": None}
    assert sorted(record for _, _, record, _ in origins(result, "agent")) == [*"abdef"]


def test_a_function_chooses_a_whole_address(run):
    rules = 'columns.address.function = "choose"'
    result = run(rules, functions={"choose": lambda candidates: min(candidates, key=lambda own: own.value)})
    assert only(golden(result), *ADDRESS) == MOVED
    with pytest.raises(OnefoldError, match=r"returned 'Elsewhere'\. It must return one of its candidates"):
        golden(run(rules, functions={"choose": lambda candidates: "Elsewhere"}))


@pytest.mark.parametrize(
    "default", ['"longest"', '"all"', '{ rule = "newest", date = "dob" }', '{ function = "first" }']
)
def test_the_order_of_rows_does_not_matter(run, default):
    people, functions = crowd(200), {"first": lambda candidates: candidates[0]}
    results = [run(f"default = {default}", rows, functions=functions) for rows in (people, people.reverse())]
    assert_same(*results)
    assert results[0].lineage.equals(results[1].lineage)


def test_lineage_accounts_for_every_golden_value():
    result = onefold.resolve(crowd())
    cells = result.bridge.unpivot(list(ODILE), index=["entity_id", "source", "record_id"], variable_name="column")
    assert set(result.lineage.select(cells.columns).rows()) <= set(cells.rows())
    values = result.master.unpivot(list(ODILE), index="entity_id").drop_nulls()
    assert sorted(result.lineage.select("entity_id", "column", "value").rows()) == sorted(values.rows())


def test_a_saved_model_keeps_the_rules_for_a_run_without_their_column(run, tmp_path):
    run('default = "newest"\ncolumns.plan = { sources = "billing" }', out=tmp_path / "out")
    later = {"shop": table(a=ODILE, b=ODILE | MOVED)}
    assert only(golden(onefold.resolve(later, model=tmp_path / "out" / "model.zip")), *ADDRESS) == MOVED


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('columns.plann = "oldest"', "golden.columns: 'plann' is not known. Did you mean 'plan'"),
        ('columns.plan = "latest"', "golden.columns.plan.rule: must be 'most-frequent', 'longest', 'oldest'"),
        ('default = { rule = "longest", date = "seen" }', "golden.default: date goes with"),
        ('default = { rule = "longest", follow = "plan" }', 'golden.default: follow goes with rule = "follow"'),
        ('date = "updated"', "golden.date: 'updated' is not known"),
        ('date = "plan"', "golden.date: 'plan' in crm holds no dates"),
        ('default.sources = ["erp"]', "golden.default.sources: 'erp' is not known. Choose from: billing, crm"),
        ('default = "source-priority"', "golden.default: list the sources"),
        ('default = "follow"', "golden.default: this rule needs a name"),
        ('columns.plan.follow = "tier"', "golden.columns.plan.follow: 'tier' is not known"),
        ('columns = { plan.follow = "agent", agent.follow = "plan" }', "follow goes in a circle"),
        ('columns = { plan.follow = "agent", agent = "all" }', "no winner to follow"),
        ('columns = { street = "oldest", city = "newest" }', "golden.columns.street and golden.columns.city differ"),
        ('columns.plan.function = "best"', "golden.columns.plan names the function 'best', which was not given"),
    ],
)
def test_a_mistake_is_refused_before_the_master_is_made(run, rules, message):
    with pytest.raises(OnefoldError, match=message):
        run(rules)
