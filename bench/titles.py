"""Time `onefold resolve` beside TF-IDF with sparse-dot-topn on generated product titles: whole processes, in turn."""

import argparse
import csv
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import make_titles
from accuracy import resolve_command
from processes import HERE, aside, run, warm_up
from score import labels, pairs, score

MOST_TIME, MOST_F1_LOST, MOST_MIB = 0.5, 0.005, 4e9 / 2**20


def best_cut(data_set: Path, ranked_pairs: Path) -> tuple[float, float]:
    """The best F1 that any threshold gives, and that threshold."""
    truth = labels(data_set / "truth.csv", "id", "entity")
    true_pairs, right, best = pairs(Counter(truth.values()).values()), 0, (0.0, 1.0)
    with ranked_pairs.open(newline="") as file:
        for linked, row in enumerate(csv.DictReader(file), 1):
            right += truth[row["left"]] == truth[row["right"]]
            best = max(best, (2 * right / (linked + true_pairs), float(row["similarity"])))
    return best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--titles", type=int, default=100_000, help="in each of the two lists")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--alone", action="store_true", help="run only onefold, and hold it to 4 GB")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        data, ours, theirs = (Path(scratch, name) for name in ("data", "onefold", "pairs.csv"))
        aside(make_titles.write, args.titles, data, args.seed)
        warm_up()
        onefold = resolve_command(data, ours)
        if args.alone:
            cost = run(onefold)
            print(f"onefold {cost}, F1 {score(data, ours / 'bridge.csv')['f1']:.3f}")
            return cost.peak >= MOST_MIB
        rounds = []
        for _ in range(args.rounds):
            rounds.append((run(onefold), run([sys.executable, HERE / "tfidf_baseline.py", data, theirs])))
            print("onefold {}   TF-IDF {}".format(*rounds[-1]), flush=True)
        f1, (peer_f1, threshold) = score(data, ours / "bridge.csv")["f1"], best_cut(data, theirs)

    time = statistics.median(own.seconds / peer.seconds for own, peer in rounds)
    memory = statistics.median(own.peak / peer.peak for own, peer in rounds)
    print(
        f"{time:.2f}x TF-IDF's time, {memory:.2f}x its memory, "
        f"F1 {f1:.3f} against {peer_f1:.3f} at its best threshold, {threshold:.2f}"
    )
    return not (time <= MOST_TIME and f1 >= peer_f1 - MOST_F1_LOST)


if __name__ == "__main__":
    sys.exit(main())
