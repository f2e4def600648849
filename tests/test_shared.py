"""`--method shared`: the rule, its variants, and how a merge is traced."""

import math
from itertools import combinations
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from people import config_file, groups

import onefold
from onefold.errors import OnefoldError

EXAMPLES = Path(__file__).parent.parent / "examples"
TICKETS = EXAMPLES / "tickets" / "tickets.csv"
COLUMNS = ("passport", "account", "serial", "licence")


def table(*rows):
    """Records 0, 1, 2... Each row has a number, or None, for each identifier."""
    cells = [[None if n is None else f"X{n + 10000}" for n in row] for row in rows]
    frame = pl.DataFrame(cells, dict.fromkeys(COLUMNS[: len(rows[0])], pl.String), orient="row")
    return frame.with_row_index("id").cast(pl.String)


def shared(frame, **options):
    return onefold.resolve(frame, method="shared", id="id", match_on=frame.columns[1:], **options)


def merged(result):
    return sorted(sorted(map(int, group)) for group in groups(result) if len(group) > 1)


def naive(rows, links):
    """Compare every two entities, merge all that link, and repeat."""
    entities = [({at}, {cell for cell in enumerate(row) if cell[1] is not None}) for at, row in enumerate(rows)]
    while edges := [(a, b) for a, b in combinations(range(len(entities)), 2) if links(entities[a][1], entities[b][1])]:
        leads = list(range(len(entities)))
        for a, b in edges:
            leads = [leads[a] if lead == leads[b] else lead for lead in leads]
        parts = [[entity for entity, own in zip(entities, leads, strict=True) if own == lead] for lead in set(leads)]
        entities = [tuple(set().union(*sets) for sets in zip(*part, strict=True)) for part in parts]
    return sorted(sorted(records) for records, _ in entities if len(records) > 1)


RULES = {
    "min_shared = 1": lambda a, b: len(a & b) >= 1,
    "min_shared = 2": lambda a, b: len(a & b) >= 2,
    "min_shared = 3": lambda a, b: len(a & b) >= 3,
    "shared.weights = { passport = 2, serial = 0.5 }": lambda a, b: sum((2, 1, 0.5, 1)[at] for at, _ in a & b) >= 2,
    'threshold = 0.3\nshared.measure = "jaccard"': lambda a, b: a & b and len(a & b) / len(a | b) >= 0.3,
    'shared.measure = "cosine"': lambda a, b: a & b and len(a & b) / math.sqrt(len(a) * len(b)) >= 0.5,
}


@given(st.lists(st.tuples(*[st.none() | st.integers(0, 6)] * 4), min_size=2, max_size=20), st.sampled_from(list(RULES)))
def test_it_equals_a_naive_reference(tmp_path_factory, rows, rule):
    rows = [*rows, (7, 7, 7, 7)]  # so that no column is empty
    config = config_file(tmp_path_factory.mktemp("rule"), rule)
    assert merged(shared(table(*rows), config=config)) == naive(rows, RULES[rule])


def test_tickets_join_in_two_rounds(tmp_path):
    result = onefold.resolve(TICKETS, config=TICKETS.with_name("onefold.toml"), out=tmp_path)
    assert groups(result) == {frozenset("12345"), frozenset("6")}
    merges = onefold.explain(tmp_path, 1).evidence
    first = {frozenset(name[-1] for name in pair) for pair in merges.filter(round=1).select("left", "right").rows()}
    assert first == {frozenset("13"), frozenset("23"), frozenset("45")}
    assert merges.filter(round=2)["shared"].to_list() == ["email m.okafor@example.org, name maya okafor"]
    assert [result.explain(1, other).reason for other in (3, 5, 6)] == ["direct", "chain", "under threshold"]
    assert "share only name maya okafor" in result.explain(1, 6).summary
    assert result.review["reason"].to_list() == ["linked only by pooled values"]
    assert result.bridge["method"].to_list() == [*["shared"] * 5, None]


def test_customers_chain_across_sources():
    folder = EXAMPLES / "customers"
    master = onefold.resolve(sorted(folder.glob("*.csv")), config=folder / "onefold.toml").master.sort("records")
    assert master.select("records", "Name", "Address").rows() == [
        (2, "Rohan Ames", "7 Mill Lane"),
        (4, "Tess Brandt", "12 Alder Road"),
    ]


def test_a_chain_may_take_a_round_for_each_record():
    emails = [f"u{max(i - 1, 0)}@example.org;u{i}@example.org" for i in range(300)]
    phones = [f"555-2{max(i - 2, 0):05};555-2{i:05}" for i in range(300)]
    result = shared(pl.DataFrame({"id": range(300), "email": emails, "phone": phones}))
    assert result.explain(0).evidence["round"].to_list() == [1, *range(1, 299)]


def test_a_hub_joins_no_one_and_is_reported(tmp_path):
    frame = table(*[(1, 100 + n) for n in range(30)], (2, 129))
    result = shared(frame, min_shared=1)
    assert merged(result) == [[29, 30]]
    assert "passport 'x10001' x30" in repr(result)
    assert result.explain(0, 1).evidence.filter(field="passport")["level"].item() == "hub"
    allowed = config_file(tmp_path, "shared.max_holders.passport = 30")
    assert shared(frame, min_shared=1, config=allowed).master.height == 1


PEOPLE = pl.DataFrame(
    [
        ("0", "Katherine", "Oyelaran", "F", "Leeds", "555-0101", "12 Elm St"),
        ("1", "Katharine", "Oyelaran", "F", "Leeds", "555-0101", "12 Elm St"),
        ("2", "Katherine", "Oyelaran", "F", "Leeds", "555-0199", "9 Oak Rd"),
    ],
    ["id", "first_name", "last_name", "gender", "city", "phone", "address"],
    orient="row",
)


def test_only_safe_attributes_are_chosen_and_each_listed_column_counts():
    result = onefold.resolve(PEOPLE, method="shared")
    assert [attribute.name for attribute in result.model.attributes] == ["name", "phone"]
    assert merged(result) == []
    assert result.review["reason"].to_list() == ["same phone, but too little else"]
    assert merged(shared(PEOPLE.select("id", "first_name", "last_name"))) == [[0, 2]]


def test_a_fuzzy_attribute_counts_once_by_its_likeness(tmp_path):
    config = config_file(tmp_path, "shared.fuzzy.name = 0.7\nshared.weights.name = 1.5")
    result = onefold.resolve(PEOPLE, method="shared", config=config)
    assert merged(result) == [[0, 1]]
    assert result.explain(0).evidence["shared"].item() == "name katharine oyelaran ~ katherine oyelaran, phone 5550101"
    assert result.explain(0, 1).evidence["counted"].to_list() == pytest.approx([1.5 * 14 / 17, 1], abs=0.002)


def test_a_path_limit_cuts_a_chain(tmp_path):
    chain = table(*[(n // 2, (n + 1) // 2) for n in range(12)])
    result = shared(chain, config=config_file(tmp_path, "shared.max_path = 2"))
    assert max(map(len, merged(result))) == 3
    assert {result.explain(n, n + 1).reason for n in range(11)} == {"direct", "grouping"}


def test_the_threshold_is_a_share_of_the_attributes():
    frame = table((1, 1, 1), (1, 1, 1), (1, 1, 2))
    assert (merged(shared(frame)), merged(shared(frame, threshold=0.9))) == ([[0, 1, 2]], [[0, 1]])


def test_a_decision_pools_values_too():
    frame = table((1, None), (None, 1), (1, 1))
    answer = {"left_source": "t", "left_id": "0", "right_source": "t", "right_id": "1", "decision": "same"}
    result = onefold.resolve({"t": frame}, method="shared", decisions=pl.DataFrame(answer))
    assert result.explain(2).evidence.select("by", "round").rows() == [("decision", 0), ("score", 1)]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('method = "shared"\nshared.weights.phon = 2', "shared.weights: 'phon' is not known. Did you mean 'phone'"),
        ('method = "shared"\nshared.measure = "dice"', "shared.measure: must be 'count', 'jaccard' or 'cosine'"),
        ('method = "shared"\nid = "ticket"\nmatch_on = ["ticket"]', "'ticket' is the record id"),
        ("min_shared = 1", "--min-shared is for --method shared"),
        ("shared.max_path = 2", r"\[shared\] is for --method shared"),
    ],
)
def test_mistakes_are_refused(tmp_path, config, message):
    with pytest.raises(OnefoldError, match=message):
        onefold.resolve(TICKETS, config=config_file(tmp_path, config))
