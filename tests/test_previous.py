"""Entity ids last from one run to the next."""

from pathlib import Path

import polars as pl
import pytest

import onefold
from onefold import OnefoldError

ANN = ("Ann Lee", "1980-02-03", "ann.lee@mail.org")
BOB = ("Bob Stone", "1975-11-20", "bob@stone.net")
CARA = ("Cara Diaz", "1991-06-14", "cara@diaz.net")


def run(*people: tuple[str, ...], **options: object) -> onefold.Result:
    rows = [(f"0{number}", *person) for number, person in enumerate(people)]
    frame = pl.DataFrame(rows, ["id", "name", "dob", "email"], orient="row")
    return onefold.resolve({"crm": frame}, id="id", model="people", **options)


def ids(result: onefold.Result) -> list[str]:
    return result.bridge["entity_id"].to_list()


def bridge(entity_ids: str) -> pl.DataFrame:
    record_ids = [f"0{number}" for number in range(len(entity_ids))]
    return pl.DataFrame({"entity_id": list(entity_ids), "source": "crm", "record_id": record_ids})


def test_a_merge_keeps_the_id_of_the_largest_part() -> None:
    result = run(ANN, ANN, ANN, BOB, previous=bridge("ABBC"))
    assert ids(result) == list("BBBC")
    assert sorted(result.master.select("entity_id", "name").rows()) == [("B", "Ann Lee"), ("C", "Bob Stone")]


def test_the_largest_part_of_a_split_keeps_the_id() -> None:
    assert ids(run(BOB, ANN, ANN, previous=bridge("AAA"))) == [ids(run(BOB))[0], "A", "A"]


def test_an_id_passes_to_the_next_part_if_the_largest_has_another() -> None:
    assert ids(run(*[ANN] * 5, BOB, previous=bridge("AAABBB"))) == list("AAAAAB")


def test_ties_do_not_depend_on_the_order_of_rows() -> None:
    earlier = bridge("BACC")
    forward, backward = (ids(run(ANN, ANN, BOB, CARA, previous=rows)) for rows in (earlier, earlier.reverse()))
    assert forward == backward
    assert (forward[:2], forward.count("C")) == (["A", "A"], 1)


@pytest.mark.parametrize("leaver", range(3))
def test_the_record_that_named_an_entity_leaves_without_its_id(leaver: int) -> None:
    first = run(ANN, ANN, ANN)
    second = ids(run(*(BOB if number == leaver else ANN for number in range(3)), previous=first.bridge))
    assert second.pop(leaver) != ids(first)[0]
    assert second == ids(first)[:2]


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_bridge_may_be_replaced_by_its_own_rerun(tmp_path: Path, format: str) -> None:
    run(ANN, BOB, previous=bridge("=B"), out=tmp_path, format=format)
    result = run(ANN, BOB, ANN, previous=tmp_path / f"bridge.{format}", out=tmp_path, format=format)
    assert ids(result) == list("=B=")
    assert onefold.explain(tmp_path, "00", "02").summary.startswith("crm:00 and crm:02 are one entity, =.")


def test_ids_that_lost_their_zeros_are_found() -> None:
    assert ids(run(ANN, BOB, previous=bridge("AB").with_columns(pl.col("record_id").cast(int)))) == list("AB")


@pytest.mark.parametrize(
    ("earlier", "message"),
    [
        (bridge("AB").drop("source"), "has no column source"),
        (bridge("AB").with_columns(source=pl.lit("old")), "holds none of these records: it has old:00"),
        (bridge("AB").with_columns(record_id=pl.lit("00")), "puts crm:00 in both A and B"),
        (bridge("AB").with_columns(entity_id=pl.Series(["A", None])), "row 3, has no entity_id"),
        ("absent.csv", "--previous: No file matches 'absent.csv'"),
    ],
)
def test_mistakes_are_refused(earlier: object, message: str) -> None:
    with pytest.raises(OnefoldError, match=message):
        run(ANN, BOB, previous=earlier)
