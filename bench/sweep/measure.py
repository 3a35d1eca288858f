#!/usr/bin/env python3
"""Measure `dendra sweep` on wdbc: its own cost, its scaling, its memory, and its rate beside Optuna with c-simd.

Run it from the repository's root with bench/peers on PYTHONPATH. It prints one JSON line for each measurement.
"""

import argparse
import csv
import io
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass

PAPER = "--preset paper --vary dendrites=4..64 --vary phi=0..0.3"
DEFAULT = "--vary max-comparators=4..256:log --vary form=weighted,or"
MTN = "--model mtn --vary rate=0.1..2 --vary margin=0..2"
# Five fits that do next to nothing, so that what is left is the sweep's.
IDLE = "--optimizer cso --features 1 --dendrites 1 --swarm 2 --evals 2 --vary phi=0..0.3"


@dataclass
class Run:
    seconds: float
    peak_mb: float
    disk_mb: float
    trials: list[dict[str, str]]


def sweep(job: argparse.Namespace, flags: str, trials: int, threads: int, listed: bool = False) -> Run:
    """Time the whole command on a new study."""
    with tempfile.TemporaryDirectory() as study, tempfile.TemporaryFile() as log:
        command = [job.dendra, "sweep", "sample:wdbc", "--study", study, *flags.split()]
        start = time.perf_counter()
        process = subprocess.Popen([*command, f"--trials={trials}", f"--threads={threads}"], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status != 0:
            log.seek(0)
            raise SystemExit(log.read().decode())
        rows = subprocess.check_output([job.dendra, "report", study, "--format", "csv"], text=True) if listed else ""
        disk = os.path.getsize(f"{study}/study.sqlite")
        return Run(seconds, usage.ru_maxrss / 1e3, disk / 1e6, list(csv.DictReader(io.StringIO(rows))))


def show(**figures: float | str) -> None:
    print(json.dumps({k: round(v, 3) if isinstance(v, float) else v for k, v in figures.items()}), flush=True)


def overhead(job: argparse.Namespace) -> None:
    show(measure="overhead", ms_per_trial=sweep(job, IDLE, 10_000, 1).seconds / 10)


def memory(job: argparse.Namespace) -> None:
    for trials in 1_000, 10_000, 100_000:
        run = sweep(job, IDLE, trials, job.cores)
        show(measure="memory", trials=trials, peak_mb=run.peak_mb, disk_mb=run.disk_mb, seconds=run.seconds)


def scaling(job: argparse.Namespace) -> None:
    for name, flags, trials in ("paper", PAPER, 24), ("default", DEFAULT, 24), ("mtn", MTN, 120):
        one, all_cores = (60 * trials / sweep(job, flags, trials, threads).seconds for threads in (1, job.cores))
        show(measure="scaling", method=name, per_minute_1=one, per_minute_all=all_cores, ratio=all_cores / one)


def peer(job: argparse.Namespace) -> None:
    """Give Optuna the trials that dendra ran, one to a core.

    The peer is spared start-up, preparation, scoring and the idle cores at the end; dendra is spared nothing.
    """
    os.environ["OMP_NUM_THREADS"] = "1"
    import optuna
    import pandas as pd
    from sklearn.feature_selection import mutual_info_classif
    from sklearn.model_selection import StratifiedKFold
    from speed import PEERS

    ours = sweep(job, PAPER, job.peer_trials, job.cores, listed=True)
    table = pd.read_csv("tensor/table/read/samples/wdbc.csv")
    x, t = table.iloc[:, :-1].to_numpy(float), (table.iloc[:, -1] == "M").to_numpy()
    folds = []
    for rows, _ in StratifiedKFold(5, shuffle=True, random_state=1).split(x, t):
        scaled = (x[rows] - x[rows].min(0)) / (x[rows].max(0) - x[rows].min(0))
        kept = (-mutual_info_classif(scaled, t[rows], random_state=0)).argsort()[:16]
        # The fit reads its settings when it runs, so each core has its own.
        settings = [argparse.Namespace(swarm=200, evals=20_000) for _ in range(job.cores)]
        folds.append([(each, PEERS["c-simd"](scaled[:, kept], t[rows], each)) for each in settings])
    idle = list(range(job.cores))

    def objective(trial: optuna.Trial) -> float:
        core, error = idle.pop(), 0.0
        for settings, fit in (fold[core] for fold in folds):
            settings.dendrites, settings.phi = trial.suggest_int("dendrites", 4, 64), trial.suggest_float("phi", 0, 0.3)
            error += fit()
        idle.append(core)
        return error

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(1))
    for row in ours.trials:
        study.enqueue_trial({"dendrites": int(row["dendrites"]), "phi": float(row["phi"])})
    study.optimize(objective, n_trials=job.peer_trials, n_jobs=job.cores)
    theirs = sum(trial.duration.total_seconds() for trial in study.trials if trial.duration) / job.cores
    dendra_rate, optuna_rate = (60 * job.peer_trials / seconds for seconds in (ours.seconds, theirs))
    show(measure="peer", dendra_per_minute=dendra_rate, optuna_per_minute=optuna_rate, ratio=dendra_rate / optuna_rate)


MEASURES: dict[str, Callable[[argparse.Namespace], None]] = {f.__name__: f for f in (overhead, memory, scaling, peer)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--dendra", default="./dendra")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--peer-trials", type=int, default=8)
    job = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: job.cores])
    for name in job.only:
        MEASURES[name](job)


if __name__ == "__main__":
    main()
