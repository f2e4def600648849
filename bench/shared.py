"""Time `--method shared` beside the same rule in DuckDB, and on two long chains: whole processes, in turn."""

import argparse
import csv
import statistics
import sys
import tempfile
from pathlib import Path

from processes import HERE, run

CHAIN = 100_000
# Each chain's `--min-shared`, and the emails and phones of record i.
CHAINS = {
    "in one round": (1, lambda i: [i // 2], lambda i: [(i + 1) // 2]),
    "one record a round": (2, lambda i: [max(i - 1, 0), i], lambda i: [max(i - 2, 0), i]),
}


def shared(people: Path, out: Path, *options: str) -> list[str | Path]:
    return ["onefold", "resolve", people, "--method", "shared", "--out", out, *options]


def entities(out: Path) -> int:
    with (out / "bridge.csv").open(newline="", encoding="utf-8") as bridge:
        return len({row[0] for row in csv.reader(bridge)}) - 1


def write_chain(name: str, path: Path) -> None:
    _, emails, phones = CHAINS[name]
    with path.open("w") as file:
        print("id,email,phone", file=file)
        for i in range(CHAIN):
            own = ";".join(f"u{n}@example.org" for n in emails(i)), ";".join(f"555-2{n:06}" for n in phones(i))
            print(f"r{i}", *own, sep=",", file=file)


def chains_resolve(scratch: Path, most_seconds: float) -> bool:
    passed = True
    for name, (min_shared, _, _) in CHAINS.items():
        write_chain(name, scratch / "chain.csv")
        options = "--match-on", "email,phone", "--min-shared", str(min_shared)
        cost = run(shared(scratch / "chain.csv", scratch / "chain", *options))
        count = entities(scratch / "chain")
        print(f"a chain of {CHAIN:,}, {name}: {cost}, entities: {count:,}")
        passed &= count == 1 and cost.seconds <= most_seconds
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--speedup", type=float, default=2.0, help="least DuckDB time over onefold time")
    parser.add_argument("--memory", type=float, default=1024, help="most onefold peak, in MiB")
    parser.add_argument("--chain", type=float, default=15, help="most seconds for a chain")
    args = parser.parse_args()

    data = Path(tempfile.gettempdir()) / f"onefold-people-{args.records}-{args.seed}"
    if not (data / "about.json").exists():
        run([sys.executable, HERE / "make_people.py", str(args.records), data, str(args.seed)])
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch) / "onefold", Path(scratch) / "duckdb"
        run(shared(HERE.parent / "tests" / "cases" / "twins" / "patients.csv", ours))  # compiles the kernels
        rounds = []
        for _ in range(args.rounds):
            own = run(shared(data / "people.csv", ours))
            rounds.append((own, run([sys.executable, HERE / "shared_baseline.py", data / "people.csv", theirs])))
            print("onefold {}   DuckDB {}".format(*rounds[-1]), flush=True)
        chains = chains_resolve(Path(scratch), args.chain)
        counts = entities(ours), entities(theirs)

    speedup = statistics.median(peer.seconds / own.seconds for own, peer in rounds)
    peak = max(own.peak for own, _ in rounds)
    print(f"{speedup:.2f}x DuckDB's speed in {peak:.0f} MiB; {counts[0]:,} entities against {counts[1]:,}")
    return not (speedup >= args.speedup and peak < args.memory and chains)


if __name__ == "__main__":
    sys.exit(main())
