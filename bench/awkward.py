"""Time `onefold resolve` on awkward files, each beside a clean file of people of the same size in bytes."""

import argparse
import csv
import itertools
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from make_people import COLUMNS, Population
from processes import aside, run, warm_up

Rows = Iterator[list[str]]  # the header first
MOST_RATIO = 3.0
SEED = 1
BYTES_PER_ROW = 95  # roughly, to give a clean file a population of the right size


def people(records: int) -> Rows:
    """Without end; `records` only sets how many towns there are."""
    return (row for _, row in Population(records, SEED).rows())


def identical(scale: float) -> Rows:
    yield COLUMNS
    yield from itertools.repeat(next(filter(all, people(1))), int(1_000_000 * scale))


def placeholder(scale: float) -> Rows:
    """A phone number that looks real, so that only counting can show it up."""
    rng, records, phone = random.Random(SEED), int(1_000_000 * scale), COLUMNS.index("phone")
    yield COLUMNS
    for row in itertools.islice(people(records), records):
        row[phone] = "2125550142" if rng.random() < 0.3 else row[phone]
        yield row


def wide(scale: float) -> Rows:
    """Flags, categories, amounts, dates, codes and gaps, as in a warehouse's export."""
    rng, records = random.Random(SEED), int(20_000 * scale)
    cells: list[Callable[[], str]] = [
        lambda: rng.choice("YN"),
        lambda: rng.choice(["north", "south", "east", "west", "online"]),
        lambda: f"{rng.random() * 1000:.2f}",
        lambda: f"{rng.randint(2015, 2025)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        lambda: f"K{rng.randrange(10**6):06}",
        lambda: str(rng.randrange(100)) if rng.random() < 0.1 else "",
    ]
    extra = range(500 - 1 - len(COLUMNS))
    yield [*COLUMNS, *(f"attribute_{at}" for at in extra)]
    for row in itertools.islice(people(records), records):
        yield [*row, *(cells[at % len(cells)]() for at in extra)]


def huge_cell(scale: float) -> Rows:
    """The cell is 1 MB at any scale, and in a column that is matched on."""
    records, street = int(10_000 * scale) + 1, COLUMNS.index("street")
    rows = list(itertools.islice(people(records), records))
    rows[0][street] = " ".join(row[street] for row in itertools.islice(itertools.cycle(rows), 200_000))[: 10**6]
    yield from [COLUMNS, *rows]


FILES = {"identical": identical, "placeholder": placeholder, "wide": wide, "huge-cell": huge_cell}


def save(path: Path, rows: Rows, numbered: bool) -> None:
    header, *body = rows
    random.Random(SEED).shuffle(body)
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", *header] if numbered else header)
        writer.writerows([f"r{n}", *row] if numbered else row for n, row in enumerate(body))


def clean(size: int) -> Rows:
    yield COLUMNS
    for n, row in enumerate(people(size // BYTES_PER_ROW)):
        yield row
        size -= len(f"r{n},{','.join(row)}\n")
        if size <= 0:
            return


def write_both(name: str, scale: float, awkward: Path, twin: Path) -> None:
    save(awkward, FILES[name](scale), numbered=name != "identical")
    save(twin, clean(awkward.stat().st_size), numbered=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help=f"of {', '.join(FILES)} (default: all)")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of rows")
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    if unknown := set(args.files) - FILES.keys():
        parser.error(f"unknown files: {', '.join(sorted(unknown))}")

    warm_up()
    ratios = []
    for name in args.files or FILES:
        with tempfile.TemporaryDirectory() as scratch:
            paths = Path(scratch, "awkward.csv"), Path(scratch, "clean.csv")
            aside(write_both, name, args.scale, *paths)
            commands = [["onefold", "resolve", str(path), "--out", str(path.with_suffix(""))] for path in paths]
            rounds = [[run(command) for command in commands] for _ in range(args.rounds)]
            size, clean_size = (path.stat().st_size / 1e6 for path in paths)
        ratios.append(statistics.median(own.seconds / twin.seconds for own, twin in rounds))
        own, twin = rounds[-1]
        print(
            f"{name:12} {ratios[-1]:5.2f}x   {size:.1f} MB in {own}   clean {clean_size:.1f} MB in {twin}", flush=True
        )
    print(f"{sum(ratio <= MOST_RATIO for ratio in ratios)} of {len(ratios)} within {MOST_RATIO:g}x a clean file")
    return max(ratios) > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
