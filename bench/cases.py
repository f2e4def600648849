"""Run `onefold resolve` with no configuration on each hard case and check who ends up together."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from score import pairs

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases"
LEAST_PRECISION = 0.9


def cases_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir())


def sources(case: Path) -> list[Path]:
    return sorted(case.glob("*.csv"))


def faults(case: Path, bridge: Iterable[Mapping[str, str]]) -> list[str]:
    """What is wrong with the rows of a case's bridge."""
    found = {(row["source"], row["record_id"]): row["entity_id"] for row in bridge}
    files = json.loads((case / "truth.json").read_text(encoding="utf-8"))
    truth = {(Path(name).stem, record): label for name, rows in files.items() for record, label in rows.items()}
    if truth.keys() != found.keys():
        return [f"{len(truth.keys() ^ found.keys())} records are lost or renamed"]

    expect = json.loads((case / "expect.json").read_text(encoding="utf-8"))
    entity = {record: label for (_, record), label in found.items()}
    wrong = [f"split {group}" for group in expect["together"] if len({entity[record] for record in group}) > 1]
    wrong += [f"merged {[a, b]}" for a, b in expect["apart"] if entity[a] == entity[b]]

    judged = [key for key, label in truth.items() if label is not None]
    linked = pairs(Counter(found[key] for key in judged).values())
    right = pairs(Counter((found[key], truth[key]) for key in judged).values())
    if right < LEAST_PRECISION * linked:
        wrong.append(f"precision over all rows is {right / linked:.2f}")
    return wrong


def faults_of_command(case: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as out:
        command = ["onefold", "resolve", *map(str, sources(case)), "--out", out]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode:
            return [f"exit {run.returncode}: {run.stderr.strip()[-200:]}"]
        with Path(out, "bridge.csv").open(newline="", encoding="utf-8-sig") as file:
            return faults(case, csv.DictReader(file))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=CASES)
    cases, failed = cases_in(parser.parse_args().folder), []
    for case in cases:
        wrong = faults_of_command(case)
        print(f"{case.name:32} {'; '.join(wrong[:4]) or 'right'}", flush=True)
        if wrong:
            failed.append(case.name)
    print(f"{len(cases) - len(failed)} of {len(cases)} cases right", *failed, sep="; ")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
