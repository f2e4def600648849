"""The sample that `onefold demo` resolves."""

from pathlib import Path


def path() -> Path:
    """A tab-separated file of 1,000 records of invented people, with duplicates."""
    return Path(__file__).parent / "data" / "customers.tsv"
