"""Measure the multithreshold neuron through the command: its speed beside plain C, or its accuracy."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPEED_TARGET = 5
BUILDS = {"C": [], "C -ffast-math": ["-ffast-math"]}
TABLES = ["papers/balance-scale", "papers/dry-bean", "more/car", "more/wine-quality-white"]
# The flags of each row, and the accuracy that it must reach on the first two tables.
ROWS = [
    ("", (90.5, 78)),
    ("--optimizer offline", (90.5, 78)),
    ("--degree 2", (98, 86)),
    ("--neurons 16", (96, 92)),
]


def run(*command: object) -> tuple[float, dict[str, float]]:
    """Return a command's wall time and the JSON object that it prints."""
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, json.loads(done.stdout)


def cv(dendra: str, table: Path, splits: int, *flags: object) -> tuple[float, dict[str, float]]:
    return run(dendra, "cv", table, "--model", "mtn", "--holdout", 0.25, "--repeats", splits, "--json", *flags)


def speed(args: argparse.Namespace) -> bool:
    """Time whole processes, reading and scoring included, on all the cores."""
    table, splits, met = args.data / "papers/dry-bean.csv", args.splits or 500, True
    with tempfile.TemporaryDirectory() as folder:
        for optimizer in ["online", "offline"]:
            flags = ["--preset", "paper", "--optimizer", optimizer, "--epochs", args.epochs]
            ours, result = cv(args.dendra, table, splits, *flags)
            print(f"{optimizer:8} {'dendra':14} {ours:6.2f} s  accuracy {result['accuracy']:.3f}")
            for name, extra in BUILDS.items():
                program, source = Path(folder, "relax"), Path(__file__).with_name("relax.c")
                subprocess.run(["gcc", "-O3", "-march=native", "-fopenmp", *extra, "-o", program, source], check=True)
                theirs, result = run(program, table, optimizer, splits, args.epochs)
                ratio = theirs / ours
                print(f"{optimizer:8} {name:14} {theirs:6.2f} s  accuracy {result['accuracy']:.3f}  {ratio:.1f}x")
                met &= bool(extra) or ratio >= SPEED_TARGET
    return met


def accuracy(args: argparse.Namespace) -> bool:
    """Print mean test accuracy, and mean absolute class error in brackets."""
    met = True
    print(f"{'':36}" + "".join(f"{Path(name).name:>20}" for name in TABLES))
    for flags, targets in ROWS:
        results = [cv(args.dendra, args.data / f"{name}.csv", args.splits or 20, *flags.split())[1] for name in TABLES]
        cells = [f"{100 * r['accuracy']:13.1f} ({r['class_error']:.2f})" for r in results]
        print(f"{flags or 'default':36}" + "".join(cells))
        met &= all(100 * r["accuracy"] >= target for r, target in zip(results, targets, strict=False))
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "accuracy"])
    parser.add_argument("data", type=Path, help="the folder that holds papers/ and more/")
    parser.add_argument("--dendra", default="./dendra")
    parser.add_argument("--splits", type=int, help="500 for speed and 20 for accuracy by default")
    parser.add_argument("--epochs", type=int, default=1000, help="for speed; the preset's budget by default")
    args = parser.parse_args()
    if not {"speed": speed, "accuracy": accuracy}[args.what](args):
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
