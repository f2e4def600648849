"""Each hard case is a kind of fault that users of matchers report."""

import pytest
from cases import CASES, cases_in, faults, sources

import onefold


def test_no_case_is_missing():
    assert len(cases_in(CASES)) >= 25


@pytest.mark.parametrize("case", cases_in(CASES), ids=lambda case: case.name)
def test_case(case):
    assert faults(case, onefold.resolve(sources(case)).bridge.iter_rows(named=True)) == []
