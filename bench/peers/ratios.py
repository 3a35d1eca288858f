#!/usr/bin/env python3
"""Time dendra's swarm search beside the c-simd peer on the same cores, and print a Markdown table.

Every time is the least of the repeats, for both sides. DATA holds papers/ and more/, as docs/papers.md describes.
"""

import argparse
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

# Name, file, flags for both sides, and whether to time --bins 64 too.
JOBS = [
    ("wdbc", "papers/wdbc.csv", [], False),
    ("wdbc, 30 features", "papers/wdbc.csv", ["--features", "30"], False),
    ("ionosphere", "papers/ionosphere.csv", [], False),
    ("spectf", "papers/spectf.csv", [], False),
    ("phoneme", "more/phoneme.csv", [], True),
    ("magic, 4,000 evaluations", "more/magic.csv.gz", ["--evals", "4000"], True),
]
CORES = sorted(os.sched_getaffinity(0))


def run(cores: int, *command: object) -> dict[str, Any]:
    """Run a program on the first few cores. Return its JSON, with the whole process's time added."""
    os.sched_setaffinity(0, CORES[:cores])
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True)
    return json.loads(done.stdout) | {"process_seconds": time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    parser.add_argument("--dendra", default="./dendra")
    parser.add_argument("--gorgonia", help="the program in bench/gorgonia, to add it as a baseline")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=100, help="over which the binned search's error is compared")
    job = parser.parse_args()
    speed = pathlib.Path(__file__).with_name("speed.py")
    folder = tempfile.TemporaryDirectory()

    def train(cores: int, file: str, *flags: object) -> dict[str, Any]:
        model = f"{folder.name}/model.json"
        return run(cores, job.dendra, "train", job.data / file, "--preset", "paper", "--json", "-o", model, *flags)

    def least(key: str, cores: int, file: str, *flags: object) -> float:
        return min(train(cores, file, *flags)[key] for _ in range(job.repeats))

    print("| Job | Cores | c-simd, s | dendra, s | Ratio | AVX2 / fastest |\n|---|--:|--:|--:|--:|--:|")
    notes = []
    for name, file, flags, binned in JOBS:
        for cores in range(1, min(2, len(CORES)) + 1):
            peer = run(
                cores, sys.executable, speed, job.data / file, "--peers", "c-simd", "--repeats", job.repeats, *flags
            )
            for extra in [[], ["--bins", "64"]][: 1 + binned]:
                ours = least("search_seconds", cores, file, *flags, *extra)
                avx2 = ""
                if "avx2" in run(1, job.dendra, "info", "--json")["available_kernels"]:
                    avx2 = f"{least('search_seconds', cores, file, *flags, *extra, '--kernels', 'avx2') / ours:.1f}"
                title = name + (", `--bins 64`" if extra else "")
                cells = (
                    f"{title} | {cores} | {peer['seconds']:.2f} | {ours:.4f} | {peer['seconds'] / ours:.1f}× | {avx2}"
                )
                print(f"| {cells} |", flush=True)
        if binned:
            exact, rough = (
                statistics.mean(train(2, file, *flags, "--bins", bins, "--seed", s)["mse"] for s in range(job.seeds))
                for bins in (0, 64)
            )
            notes.append(f"{name}: mean MSE {exact:.5f} exact, {rough:.5f} binned ({rough / exact - 1:+.1%})")
    for cores in (1, 2):
        whole, search = (least(key, cores, JOBS[0][1]) for key in ("process_seconds", "search_seconds"))
        notes.append(f"wdbc on {cores} core(s): the whole process takes {whole:.4f} s, its search {search:.4f} s")
    if job.gorgonia:
        each = run(1, job.gorgonia, "-rows", 569, "-features", 16, "-dendrites", 32)["seconds_per_evaluation"]
        notes.append(f"Gorgonia on 1 core: {each * 20000:.1f} s for the 20,000 evaluations of wdbc's shape")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
