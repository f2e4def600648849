"""Time `onefold resolve` beside tuned Splink on one generated file: whole processes, in turn."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from accuracy import resolve_command
from processes import HERE, run
from score import score


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--speedup", type=float, default=2.0, help="least Splink time over onefold time")
    parser.add_argument("--memory", type=float, default=1.0, help="most onefold peak over Splink peak")
    args = parser.parse_args()

    data = Path(tempfile.gettempdir()) / f"onefold-people-{args.records}-{args.seed}"
    if not (data / "about.json").exists():
        run([sys.executable, HERE / "make_people.py", str(args.records), data, str(args.seed)])
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch) / "onefold", Path(scratch) / "splink"
        onefold = resolve_command(data, ours)
        run(onefold)  # compiles the kernels, which happens once per install
        rounds = []
        for _ in range(args.rounds):
            rounds.append((run(onefold), run([sys.executable, HERE / "splink_baseline.py", data, theirs])))
            print("onefold {}   Splink {}".format(*rounds[-1]), flush=True)
        f1, peer_f1 = (score(data, out / "bridge.csv")["f1"] for out in (ours, theirs))

    speedup = statistics.median(peer.seconds / own.seconds for own, peer in rounds)
    memory = statistics.median(own.peak / peer.peak for own, peer in rounds)
    print(f"{speedup:.2f}x Splink's speed, {memory:.2f}x its memory, F1 {f1:.3f} against {peer_f1:.3f}")
    return not (speedup >= args.speedup and memory <= args.memory and f1 > peer_f1)


if __name__ == "__main__":
    sys.exit(main())
