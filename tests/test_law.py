"""The same records are grouped the same way, whatever their order, their names or the number of threads."""

import os
import random
import subprocess
import sys
from functools import cache

import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from people import assert_same, crowd, groups, shops

import onefold

few = settings(max_examples=4, phases=[Phase.generate])
seeds = st.integers(0, 2**32 - 1)
variants = st.integers(0, 1)
each_kind = pytest.mark.parametrize("kind", ["people", "people without ids", "titles", "titles, duplicate-free"])


def inputs(kind, variant):
    if kind.startswith("titles"):
        # A second and third column give the order of columns something to change.
        title = pl.col("title")
        return {
            name: frame.with_columns(price=(title.str.len_chars() + 0.99).cast(pl.String), maker=title.str.head(5))
            for name, frame in shops(120, variant).items()
        }
    people = crowd(300, 1000 * variant)
    people = people.drop("id") if kind == "people without ids" else people
    return {"crm": people.gather_every(2), "billing": people.gather_every(2, 1)}


def resolve(kind, sources, **options):
    return onefold.resolve(sources, duplicate_free=kind.endswith("duplicate-free"), **options)


@cache
def expected(kind, variant):
    result = resolve(kind, inputs(kind, variant))
    assert result.master.height < 0.9 * result.bridge.height, "a result with no links would prove nothing"
    return result


def shuffled(items, rng):
    return rng.sample(list(items), len(items))


@each_kind
@few
@given(variants, seeds)
def test_the_order_of_rows_columns_and_sources_changes_nothing(kind, variant, seed):
    rng = random.Random(seed)
    sources = {
        name: frame[shuffled(range(frame.height), rng)].select(shuffled(frame.columns, rng))
        for name, frame in shuffled(inputs(kind, variant).items(), rng)
    }
    assert_same(resolve(kind, sources), expected(kind, variant))


@pytest.mark.parametrize("kind", ["people", "titles", "titles, duplicate-free"])
@few
@given(variants, seeds)
def test_the_names_of_sources_and_ids_do_not_change_the_grouping(kind, variant, seed):
    rng, sources = random.Random(seed), inputs(kind, variant)
    old = [key for frame in sources.values() for key in frame["id"]]
    new = dict(zip(old, (f"k{number}" for number in rng.sample(range(10**6), len(old))), strict=True))
    renamed = {f"s{rng.random()}": frame.with_columns(pl.col("id").replace(new)) for frame in sources.values()}
    wanted = {frozenset(new[key] for key in group) for group in groups(expected(kind, variant))}
    assert groups(resolve(kind, renamed)) == wanted


@each_kind
@pytest.mark.parametrize("variant", [0, 1])
def test_a_saved_model_repeats_the_run_that_fitted_it(kind, variant, tmp_path):
    expected(kind, variant).write(tmp_path)
    assert_same(resolve(kind, inputs(kind, variant), model=tmp_path / "model.zip"), expected(kind, variant))


@pytest.mark.parametrize("kind", ["people", "titles"])
def test_one_thread_gives_the_same_bridge(kind, tmp_path):
    # Large enough for the pairs to be shared out among threads.
    files = []
    for name, frame in ({"people": crowd(3000)} if kind == "people" else shops(800)).items():
        files.append(tmp_path / f"{name}.csv")
        frame.write_csv(files[-1])
    onefold.resolve(files, out=tmp_path / "many")
    command = [sys.executable, "-m", "onefold", "resolve", *files, "--out", tmp_path / "one"]
    subprocess.run(command, env=os.environ | {"POLARS_MAX_THREADS": "1"}, check=True, capture_output=True)
    for name in ("bridge.csv", "master.csv", "review.csv", "model.zip"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "many" / name).read_bytes(), name
