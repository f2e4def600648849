"""Score a bridge file against a data set's truth: pairwise and B-cubed precision, recall and F1.

usage: score.py DATA_SET_DIR BRIDGE_CSV

Pairs are all pairs of records that share an entity, so a pair lost in blocking counts as missed.
"""

import csv
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path


def labels(path: Path, record: str, entity: str) -> dict[str, str]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {row[record]: row[entity] for row in csv.DictReader(file)}


def pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)


def harmonic(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def score(data_set: Path, bridge: Path) -> dict[str, float]:
    return compare(labels(data_set / "truth.csv", "id", "entity"), labels(bridge, "record_id", "entity_id"))


def compare(truth: Mapping[str, object], found: Mapping[str, object]) -> dict[str, float]:
    """Both give the entity of each record."""
    if truth.keys() != found.keys():
        raise ValueError(f"{len(truth.keys() ^ found.keys())} records are in only one of truth and bridge")
    true_size, found_size = Counter(truth.values()), Counter(found.values())
    overlap = Counter((truth[record], found[record]) for record in truth)
    right = pairs(overlap.values())
    precision = right / max(pairs(found_size.values()), 1)
    recall = right / max(pairs(true_size.values()), 1)
    cubed_precision = sum(n * n / found_size[f] for (_, f), n in overlap.items()) / len(truth)
    cubed_recall = sum(n * n / true_size[t] for (t, _), n in overlap.items()) / len(truth)
    return {
        "precision": precision,
        "recall": recall,
        "f1": harmonic(precision, recall),
        "b3_f1": harmonic(cubed_precision, cubed_recall),
    }


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print("  ".join(f"{name} {value:.4f}" for name, value in score(Path(sys.argv[1]), Path(sys.argv[2])).items()))
