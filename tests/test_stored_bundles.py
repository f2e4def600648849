"""Bundles as each format version wrote them. They are never regenerated: every later onefold must open them."""

from pathlib import Path

import pytest

import onefold

HERE = Path(__file__).parent


@pytest.mark.parametrize(("case", "entities"), [("twins", 276), ("product-variants", 276)])
def test_a_bundle_of_format_1_gives_the_entities_that_it_gave(case, entities):
    result = onefold.resolve(sorted((HERE / "cases" / case).glob("*.csv")), model=HERE / f"bundles/format-1-{case}.zip")
    assert result.master.height == entities
