from itertools import combinations
from statistics import mean

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onefold import OnefoldError
from onefold.evaluation import evaluate
from onefold.outputs.tables import write_table


def bridge(entities, ids=None, sources="crm"):
    ids = list(ids or map(str, range(1, len(entities) + 1)))
    return pl.DataFrame({"entity_id": list(entities), "source": sources, "record_id": ids})


def truth(entities, ids=None, **more):
    return pl.DataFrame({"id": ids or range(1, len(entities) + 1), "entity": list(entities), **more})


def test_scores_and_worst_errors():
    scored = evaluate(bridge("aaaabc"), truth("xxxyyz"))
    assert (scored.precision, scored.recall, scored.f1) == pytest.approx((3 / 6, 3 / 4, 0.6))
    assert (scored.b3_precision, scored.b3_recall) == pytest.approx((0.75, 5 / 6))
    assert scored.merged.rows() == [("a", 4, 2, 3, ["crm:1", "crm:4"])]
    assert scored.split.rows() == [("y", 2, 2, 1, ["crm:4", "crm:5"])]
    assert str(scored).splitlines()[:8] == [
        "6 records scored: 3 wrong pairs, 1 missed pair",
        "            precision  recall      F1",
        "  pairwise     0.5000  0.7500  0.6000",
        "  B-cubed      0.7500  0.8333  0.7895",
        "",
        "Worst merges",
        "  entity  records  true entities  wrong pairs  for example",
        "  a             4              2            3  crm:1  crm:4",
    ]


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("wxyz")), min_size=1, max_size=14))
def test_scores_follow_their_definitions(records):
    found, true = zip(*records, strict=True)
    pairs = [(a[0] == b[0], a[1] == b[1]) for a, b in combinations(records, 2)]
    right, wrong, missed = pairs.count((True, True)), pairs.count((True, False)), pairs.count((False, True))
    scored = evaluate(bridge(found), truth(true))
    assert (scored.wrong_pairs, scored.missed_pairs) == (wrong, missed)
    assert (scored.precision, scored.recall) == (right / max(right + wrong, 1), right / max(right + missed, 1))
    assert scored.b3_precision == pytest.approx(mean(records.count(each) / found.count(each[0]) for each in records))
    assert scored.b3_recall == pytest.approx(mean(records.count(each) / true.count(each[1]) for each in records))


def test_the_pairs_of_a_huge_entity_do_not_overflow():
    assert evaluate(bridge("a" * 200_000), truth("xy" * 100_000)).wrong_pairs == 10**10


@pytest.mark.parametrize(
    "text",
    [
        "Record ID;Cluster\n1;x\n2;x\n3;y\n",
        "label,unique_id,name\nx,1,Ann\nx,2,Anne\ny,3,Bo\n",
        "customer_no,true_entity\n1,x\n2,x\n3,y\n",
        "id,entity\n 1 ,x\n2, x\n3,y\n3,y\n",
        "id,entity\n1,Zoë Lee\n2,Zoe\u0308\u00a0Lee\n3,Bo\n",
        "id,entity\ncrm:1,x\ncrm:2,x\ncrm:3,y\n",
        "id,entity,source\n1,x,crm.csv\n2,x,CRM\n3,y,crm\n",
        "id,entity,source\n1,x,web form\n2,x,phone call\n3,y,letter\n",
        "record_id,entity_id,truth\n1,p,x\n2,q,x\n3,q,y\n",
    ],
)
def test_truth_as_people_write_it(tmp_path, text):
    (tmp_path / "truth.csv").write_text(text, "utf-8")
    scored = evaluate(bridge("aab"), tmp_path / "truth.csv")
    assert (scored.f1, scored.records) == (1, 3)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_written_bridge_keeps_its_ids(tmp_path, suffix):
    ids = ["=a", "'=a", "007", " 007"]
    write_table(bridge("aabb", ids), tmp_path / f"bridge.{suffix}")
    for known in (truth("xxyy", ids), tmp_path / f"bridge.{suffix}"):
        scored = evaluate(tmp_path, known)
        assert (scored.f1, scored.records, scored.notes) == (1, 4, [])


def test_partial_truth_is_scored_on_what_it_covers():
    scored = evaluate(bridge("aaab"), truth(["x", "x", None, "y"], [1, 2, 3, 9]))
    assert (scored.precision, scored.records) == (1, 2)
    assert "covers 2 of 4 records" in str(scored)
    assert "lacks 1 record of the truth, such as 9." in str(scored)


def test_a_source_settles_repeated_ids():
    two = bridge("abba", "1212", ["crm", "crm", "web", "web"])
    assert evaluate(two, truth("xyyx", [1, 2, 1, 2], source=["crm", "CRM ", "web.csv", "ｗeb"])).f1 == 1
    with pytest.raises(OnefoldError, match=r"'1' .* could be crm:1 or web:1\. Give it a column 'source'"):
        evaluate(two, truth("xy"))


def test_no_links_is_explained():
    assert "The bridge links none of these records" in str(evaluate(bridge("ab"), truth("xx")))


@pytest.mark.parametrize(
    ("found", "known", "message"),
    [
        (truth("xx"), bridge("aa"), "is not a bridge"),
        (bridge("aa"), truth("xx", ["r1", "r2"]), "such as 'r1', and the bridge such as '1'. Resolve with --id"),
        (bridge("aa"), truth("xy", [1, 1]), "puts crm:1 in both 'x' and 'y'"),
        (bridge("ab", "11"), truth("x"), "lists crm:1 more than once"),
        (bridge(["a", None]), truth("xx"), "empty cells in 'entity_id'"),
        (bridge("aa"), truth("xx").clear(), "puts no record in an entity"),
        (bridge("aa"), truth("xx", entity_id=[1, 2]), "both 'entity' and 'entity_id'"),
        (bridge("aa"), pl.DataFrame({"left": [1], "right": [2], "label": [1]}), "which are: left, right, label"),
    ],
)
def test_mistakes_are_named(found, known, message):
    with pytest.raises(OnefoldError, match=message):
        evaluate(found, known)
