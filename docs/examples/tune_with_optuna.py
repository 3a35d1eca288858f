#!/usr/bin/env python3
"""Let Optuna choose the settings, and one warm `dendra serve` score them.

    python3 tune_with_optuna.py sample:wdbc --trials 100 -- --preset paper

Whatever follows `--` goes to dendra.
"""

import argparse
import json
import shlex
import subprocess
import sys
from typing import Any

import optuna


class Dendra:
    """A `dendra serve` process. It reads, splits and prepares the data once."""

    def __init__(self, *arguments: str) -> None:
        self.process = subprocess.Popen(
            ["dendra", "serve", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def score(self, batch: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Return a reply for each set of settings. A batch of a few keeps all cores busy."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.writelines(json.dumps({"settings": settings}) + "\n" for settings in batch)
        self.process.stdin.flush()
        lines = [self.process.stdout.readline() for _ in batch]
        if not all(lines):
            sys.exit(f"dendra serve ended with exit code {self.process.wait()}")
        return [json.loads(line) for line in lines]

    def close(self) -> None:
        self.process.communicate()


def suggest(trial: optuna.Trial) -> dict[str, Any]:
    """The search space. Any training flag of dendra can be a key."""
    return {
        "dendrites": trial.suggest_int("dendrites", 4, 64, log=True),
        "phi": trial.suggest_float("phi", 0, 0.3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--batch", type=int, default=4, help="trials to score at once")
    at = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, flags = parser.parse_args(sys.argv[1:at]), sys.argv[at + 1 :]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=1, constant_liar=True))
    dendra = Dendra(options.data, *flags)
    for done in range(0, options.trials, options.batch):
        trials = [study.ask() for _ in range(min(options.batch, options.trials - done))]
        for trial, reply in zip(trials, dendra.score([suggest(trial) for trial in trials]), strict=True):
            if "error" in reply:
                print(f"trial {trial.number} failed: {reply['error']}", file=sys.stderr)
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
            else:
                trial.set_user_attr("comparators", reply["comparators"])
                study.tell(trial, reply["score"])
    dendra.close()

    best = [f"--{name}={value}" for name, value in study.best_params.items()]
    print(f"best of {options.trials} trials: {study.best_value:.6f}, which is optimistic; its model comes from")
    print(shlex.join(["dendra", "train", options.data, *flags, *best]))


if __name__ == "__main__":
    main()
