import polars as pl
import pytest

import onefold
from onefold import OnefoldError

CARS = pl.DataFrame(
    [
        ("1", "Odile Quennell", "202-555-0141", "odile@example.com", "AB0123", "FR"),
        ("2", "Odile Quennell", "202-555-0141", "odile@example.com", "ABO123", None),
        ("3", "Odile Quenell", "202-555-0141", "odile@example.com", "ZZ9876", "BE"),
        ("4", "Tobiah Marsh", "303-555-0177", "tobiah@example.org", "KL5555", "FR"),
    ],
    ["id", "name", "phone", "email", "plate", "country"],
    orient="row",
)


def same_plate(a, b):
    return float(a.replace("o", "0") == b.replace("o", "0"))


def one_country(left, right):
    return len({record["country"] for record in left + right} - {None}) <= 1


def resolve(tmp_path, config, **options):
    (tmp_path / "onefold.toml").write_text(config)
    return onefold.resolve({"cars": CARS}, config=tmp_path / "onefold.toml", **options)


def groups(result):
    return sorted(sorted(ids) for ids in result.bridge.group_by("entity_id").agg("record_id")["record_id"].to_list())


@pytest.mark.parametrize("method", ["probabilistic", "shared"])
def test_a_function_can_refuse_a_merge(tmp_path, method):
    assert ["1", "2", "3"] in groups(resolve(tmp_path, "", method=method))
    result = resolve(tmp_path, 'may_merge = "one_country"', method=method, functions={"one_country": one_country})
    assert groups(result) in ([["1", "2"], ["3"], ["4"]], [["1"], ["2", "3"], ["4"]])
    assert "one_country" in str(result.explain("1", "3"))


PLATES = """
match_on = ["plate"]
[fields.plate]
function = "same_plate"
weights.function = { same = 10, "0% alike" = -10 }
[[buckets]]
on = "plate:initial"
"""


def test_a_function_can_compare_a_field(tmp_path):
    result = resolve(tmp_path, PLATES, functions={"same_plate": same_plate})
    assert groups(result) == [["1", "2"], ["3"], ["4"]]
    assert groups(resolve(tmp_path, PLATES, functions={"same_plate": lambda a, b: a == b})) == [[n] for n in "1234"]


def test_a_model_names_a_function_but_holds_no_code(tmp_path):
    first = resolve(tmp_path, PLATES, functions={"same_plate": same_plate}, out=tmp_path / "out")
    with pytest.raises(OnefoldError, match=r"same_plate.*was not given"):
        onefold.resolve({"cars": CARS}, model=tmp_path / "out/model.zip")
    again = onefold.resolve({"cars": CARS}, model=tmp_path / "out/model.zip", functions={"same_plate": same_plate})
    assert groups(again) == groups(first)


@pytest.mark.parametrize(
    ("config", "functions", "message"),
    [
        ('may_merge = "nope"', {"one_country": one_country}, "Choose from: one_country"),
        (PLATES, {"same_plate": lambda a, b: "yes"}, "from 0 to 1"),
        (PLATES, {"same_plate": lambda a, b: 1 / 0}, "same_plate.*ZeroDivisionError"),
    ],
)
def test_a_faulty_function_gets_a_message(tmp_path, config, functions, message):
    with pytest.raises(OnefoldError, match=message):
        resolve(tmp_path, config, functions=functions)
