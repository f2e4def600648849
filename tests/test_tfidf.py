"""`--method tfidf`: the two ways, and what goes to review."""

from pathlib import Path

import polars as pl
import pytest
from people import config_file, groups

import onefold
from onefold.errors import OnefoldError

LISTS = Path(__file__).parent.parent / "examples" / "lists"
HOME = "14 Juniper Street"


def lists(**sources):
    return {name: pl.DataFrame(rows, ["id", "full name", "address"], orient="row") for name, rows in sources.items()}


def test_who_is_on_more_than_one_list(tmp_path):
    result = onefold.resolve(sorted(LISTS.glob("*.csv")), config=LISTS / "onefold.toml", out=tmp_path)
    assert sorted(" ".join(sorted(group)) for group in groups(result) if len(group) > 1) == [
        *("1 P-101 Q1", "2 P-102 Q2", "3 P-104", "4 Q7", "5 Q8", "6 P-107"),
        *("P-103 Q3", "P-105 Q5", "P-110 Q9"),
    ]
    assert sorted(result.review.filter(~pl.col("linked"))["reason"]) == [
        "agree only on address",
        *["agree only on name"] * 2,
    ]
    assert (tmp_path / "places.csv").exists()
    relatives = onefold.explain(tmp_path, "P-101", "Q4")
    assert relatives.reason == "some fields"
    assert relatives.evidence.select("field", "cosine").rows() == [
        ("address", 1),
        ("name", pytest.approx(0.5, abs=0.01)),
    ]


def test_the_bridge_says_which_way_found_a_match():
    a = [("a1", "Miriam Szabo", HOME), ("a2", "Mirjam Szabo", HOME), ("a3", "Lakshmi Rao", "3 Banyan Court")]
    b = [("b1", "Miriam Szabo", HOME), ("b2", "Laxmi Rao", "3 Banyan Court")]
    result = onefold.resolve(lists(a=a, b=b), method="tfidf", threshold=0.6)
    assert result.bridge.select("method", "score", "review").rows()[2] == (
        "nearest",
        pytest.approx(0.56, abs=0.01),
        True,
    )
    assert result.bridge.select("method", "score").rows()[0] == ("cosine+nearest", 1)
    assert "found only by nearest" in result.review["reason"]
    assert frozenset(["a3"]) in groups(onefold.resolve(lists(a=a, b=b), method="tfidf", threshold=0.75))


def test_a_match_with_a_low_score_goes_to_review():
    result = onefold.resolve(lists(a=[("a", "Jon Smyth", HOME)], b=[("b", "Jon Smith", HOME)]), method="tfidf")
    assert result.review.select("score", "linked", "reason").rows() == [(0.625, True, "score under 0.7")]


def test_one_way_alone(tmp_path):
    sources = lists(a=[("a", "Lakshmi Rao", HOME)], b=[("b", "Laxmi Rao", HOME)])
    result = onefold.resolve(
        sources, method="tfidf", config=config_file(tmp_path, 'threshold = 0.6\ntfidf.ways = ["cosine"]')
    )
    assert result.review.select("linked", "reason").rows() == [(False, "agree only on address")]


def test_no_piece_of_an_address_is_lost():
    rows = [("a", "Asha Nair", "12, Blk C, Sector 9"), ("b", "Asha Nair", "12, Block C, Sector 40")]
    evidence = onefold.resolve(lists(a=rows), method="tfidf").explain("a", "b").evidence
    assert evidence.row(0)[1:3] == ("12 blk c sector 9", "12 blk c sector 40")


def test_without_a_name_or_an_address_the_columns_must_be_listed():
    with pytest.raises(OnefoldError, match=r"--match-on.*email"):
        onefold.resolve(pl.DataFrame({"email": ["ann@example.org", "bob@example.org"]}), method="tfidf")
