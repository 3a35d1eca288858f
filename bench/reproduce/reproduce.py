#!/usr/bin/env python3
"""Rerun the experiments of the LDNM paper and the multithreshold paper, and print their figures beside ours.

The result is Markdown. The saved runs, their HTML pages and scikit-learn's scores go to --out.
"""

import argparse
import csv
import dataclasses
import json
import os
import pathlib
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

import classifiers
import numpy as np
import published


@dataclasses.dataclass
class Lab:
    """Where the experiments find their data and their tools, and how many of their checks have held."""

    dendra: str
    data: pathlib.Path
    out: pathlib.Path
    jobs: int
    met: int = 0
    missed: int = 0

    def call(self, *args: object) -> Any:
        """Run dendra, and return what it prints as JSON, if anything."""
        done = subprocess.run([self.dendra, *map(str, args)], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr.strip() or f"dendra ended with status {done.returncode}")
        return json.loads(done.stdout or "null")

    def table(self, name: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Return a data set's features and classes, and the flags with which dendra reads the same."""
        path = self.data / f"{name}.csv"
        try:
            with path.open(newline="", encoding="utf-8-sig") as file:
                header, *rows = filter(None, csv.reader(file))
            features = [j for j, column in enumerate(header[:-1]) if column != "subject"]
            x = np.array([[float(row[j]) for j in features] for row in rows])
        except (OSError, ValueError, IndexError) as error:
            sys.exit(f"cannot read {path}: {error}; docs/papers.md says how to make it")
        _, y, sizes = np.unique([row[-1] for row in rows], return_inverse=True, return_counts=True)
        if (found := (len(features), sorted(sizes.tolist()))) != published.DATA[name]:
            sys.exit(f"{path} has (features, class sizes) {found}, not {published.DATA[name]}; see docs/papers.md")
        flags = ["--label", str(len(header)), "--keep", ",".join(str(j + 1) for j in features)]
        return x, y, flags + ["--ignore", "subject"] * ("subject" in header)

    def cv(self, data: str, method: str, run: pathlib.Path | None, *flags: object) -> dict[str, Any]:
        """Cross-validate, save the run if it has a folder, and return its summary with the seconds it took."""
        print(f"{data}: {method}", file=sys.stderr)
        args = [self.data / f"{data}.csv", *self.table(data)[2], *flags, *(["--out", run, "--force"] if run else [])]
        start = time.perf_counter()
        summary = self.call("cv", *args, "--name", method, "--threads", self.jobs, "--json")
        return {**summary, "seconds": time.perf_counter() - start}

    def others(self, data: str, methods: dict[str, Any], run: pathlib.Path) -> dict[str, np.ndarray]:
        """Return each scikit-learn classifier's training and test accuracy on each split of a run."""
        x, y, _ = self.table(data)
        scores = {}
        for method, classifier in methods.items():
            print(f"{data}: {method}", file=sys.stderr)
            scores[method] = classifiers.scores(classifier, x, y, run, self.out / "scikit-learn.jsonl", self.jobs or -1)
        return scores

    def check(self, holds: bool) -> str:
        self.met, self.missed = self.met + bool(holds), self.missed + (not holds)
        return "yes" if holds else "**MISS**"

    def findings(self, title: str, findings: dict[str, bool]) -> None:
        show(title, ["Finding", "Holds"], [[finding, self.check(holds)] for finding, holds in findings.items()])


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table that is also aligned as text."""
    lines = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print(
            "| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |", flush=True
        )


def spread(summary: dict[str, Any], stage: str, score: str = "accuracy") -> tuple[float, float]:
    """Return the mean and standard deviation of a stage's score, in percent."""
    found = next(s[score] for s in summary["spreads"] if s["stage"] == stage)
    return 100 * found["mean"], 100 * found["sd"]


def tables_2_and_3(lab: Lab) -> None:
    runs, folders = {}, []
    for data, methods in published.TABLE_2.items():
        for method in methods:
            folders.append(lab.out / "table2" / f"{data}-{method.lower().replace('+', '-')}")
            recipe = [
                "--preset",
                "paper",
                "--optimizer",
                method.removeprefix("FS+").lower(),
                "--features",
                16 if "FS" in method else "all",
            ]
            runs[data, method] = lab.cv(data, method, folders[-1], *recipe, "--holdout", 0.5, "--repeats", 30)
    lab.call("compare", *folders, "--stage", "neuron", "-o", lab.out / "table2.html")

    rows = []
    for (data, method), run in runs.items():
        (mse, train, test), (mean, sd) = published.TABLE_2[data][method], spread(run, "neuron")
        rows.append(
            [
                data,
                method,
                f"{run['mse']:.4f} ({mse:.4f})",
                f"{spread(run, 'neuron', 'train_accuracy')[0]:.2f} ({train:.2f})",
                f"{mean:.2f} ± {sd:.2f} ({test:.2f})",
                f"{mean - test:+.2f}",
                lab.check(abs(mean - test) <= 2),
            ]
        )
    show(
        "Table 2: the neuron on 30 random halves. The paper's figures are in brackets.",
        ["Data", "Method", "MSE", "Training %", "Test %", "Difference", "Within 2"],
        rows,
    )
    seconds = sum(run["seconds"] for (_, method), run in runs.items() if "CSO" in method)
    print(f"\nThe 120 CSO fits took {seconds:.2f} s, with reading, scoring and saving.")

    def beats(data: str, winner: str, loser: str) -> str:
        return lab.check(spread(runs[data, winner], "neuron")[0] > spread(runs[data, loser], "neuron")[0])

    pairs = [("FS+CSO", "CSO"), ("FS+BP", "BP"), ("FS+CSO", "FS+BP"), ("CSO", "BP")]
    show(
        "The paper's findings from Table 2, by test accuracy.",
        ["Finding", *published.TABLE_2],
        [
            [f"{winner} beats {loser}", *(beats(data, winner, loser) for data in published.TABLE_2)]
            for winner, loser in pairs
        ],
    )

    rows = []
    for data, stages in published.TABLE_3.items():
        for stage, test in stages.items():
            mean, sd = spread(runs[data, "FS+CSO"], stage)
            rows.append(
                [
                    data,
                    stage,
                    f"{mean:.2f} ± {sd:.2f} ({test:.2f})",
                    f"{mean - test:+.2f}",
                    lab.check(abs(mean - test) <= 2),
                ]
            )
    show("Table 3: the stages of FS+CSO.", ["Data", "Stage", "Test %", "Difference", "Within 2"], rows)


def tables_6_and_7(lab: Lab) -> None:
    inputs, records = [], []
    for data in published.TABLE_6_DATA:
        inputs.append(lab.out / "table6" / data)
        lab.cv(data, "LDNM", inputs[-1], "--preset", "paper", "--folds", 10, "--repeats", 3)
        for method, scores in lab.others(data, classifiers.LDNM_PAPER, inputs[-1]).items():
            records += [(method, data, split, accuracy) for split, accuracy in enumerate(scores[:, 1])]
    inputs.append(lab.out / "table6" / "others.csv")
    with inputs[-1].open("w", newline="") as file:
        csv.writer(file).writerows([("method", "data", "split", "accuracy"), *records])
    compare = ["compare", *inputs, "--stage", "neuron"]
    lab.call(*compare, "-o", lab.out / "table6.html")
    by_data, by_fold = lab.call(*compare, "--json"), lab.call(*compare, "--blocks", "folds", "--json")

    ours = {
        method: [100 * d["results"][j]["mean"] for d in by_data["data"]] for j, method in enumerate(by_data["methods"])
    }
    rows = [
        [method, *(f"{a:.2f} ({b:.2f})" + " †" * (abs(a - b) > 3) for a, b in zip(ours[method], figures, strict=True))]
        for method, figures in published.TABLE_6.items()
    ]
    rows.append(
        [
            "LDNM within 3",
            *(lab.check(abs(a - b) <= 3) for a, b in zip(ours["LDNM"], published.TABLE_6["LDNM"], strict=True)),
        ]
    )
    show(
        "Table 6: test accuracy in 3 × 10 folds, in percent. † is more than 3 points from the paper.",
        ["Classifier", *published.TABLE_6_DATA],
        rows,
    )

    rows = []
    for fold, whole in zip(by_fold["friedman"]["ranks"], by_data["friedman"]["ranks"], strict=True):
        rank, z, p, adjusted = published.TABLE_7[fold["method"]]
        tests = [
            f"{fold['z']:.2f} ({z:.2f})",
            f"{fold['p']:.4f} ({p:.4f})",
            f"{fold['p_bonferroni']:.4f} ({adjusted:.4f})",
            f"{whole['p_bonferroni']:.4f}",
        ]
        rows.append([fold["method"], f"{fold['mean_rank']:.2f} ({rank:.2f})", *(tests if rows else [""] * len(tests))])
    show(
        "Table 7: the Friedman test over the 150 folds.",
        ["Classifier", "Mean rank", "z", "p", "Adjusted p", "Adjusted p over 5 data sets"],
        rows,
    )
    ranks = ",".join(f"{method}={figures[0]}" for method, figures in published.TABLE_7.items())
    again = lab.call("compare", "--ranks", ranks, "--blocks", 150, "--json")["friedman"]["ranks"]
    same = np.allclose(
        [(r["z"], r["p"], r["p_bonferroni"]) for r in again],
        [figures[1:] for figures in published.TABLE_7.values()],
        rtol=0,
        atol=1e-6,
    )
    beaten = {r["method"] for r in by_fold["friedman"]["ranks"] if r["p_bonferroni"] < 0.05 and r["z"] > 0}
    lab.findings(
        "The paper's findings from Table 7.",
        {
            "its own mean ranks give its z and p values, to six places": same,
            "the LDNM ranks first": all(r["z"] >= 0 for r in by_fold["friedman"]["ranks"]),
            "it is significantly ahead of just NB, SVM and the decision tree": beaten == {"NB", "SVM", "Decision tree"},
        },
    )


def multithreshold(lab: Lab, repeats: int) -> None:
    plan = ["--model", "mtn", "--holdout", 0.25, "--repeats", repeats]
    results: dict[str, dict[str, Sequence[float]]] = {}
    for data in ("balance-scale", "dry-bean"):
        saved, results[data] = lab.out / "multithreshold" / data, {}
        for method, run in {"Online": saved, "Offline": None}.items():
            summary = lab.cv(data, method, run, *plan, "--preset", "paper", "--optimizer", method.lower())
            results[data][method] = [spread(summary, "neuron", score)[0] for score in ("train_accuracy", "accuracy")]
        results[data] |= {
            method: 100 * scores.mean(0) for method, scores in lab.others(data, classifiers.MTN_PAPER, saved).items()
        }
    show(
        f"The multithreshold paper: accuracy on {repeats} random 75/25 splits, in percent.",
        ["Classifier", *(f"{data}, {part}" for data in results for part in ("training", "test"))],
        [
            [method, *(f"{x:.2f}" for scores in results.values() for x in scores[method])]
            for method in results["dry-bean"]
        ],
    )

    balance, bean = ({method: figures[1] for method, figures in scores.items()} for scores in results.values())
    findings = {
        "balance-scale: both algorithms do well (over 80%)": min(balance["Online"], balance["Offline"]) > 80,
        "balance-scale: online is second best": sorted(balance.values())[-2] == balance["Online"],
        "dry-bean: the perceptron and the MLP fail (under 50%)": max(bean["Perceptron"], bean["MLP"]) < 50,
        "dry-bean: offline beats online": bean["Offline"] > bean["Online"],
        "dry-bean: offline beats the perceptron and the MLP": bean["Offline"] > max(bean["Perceptron"], bean["MLP"]),
        "dry-bean: the random forest is far ahead of offline (over 10 points)": bean["Random forest"]
        > bean["Offline"] + 10,
    }
    lab.findings("Our copy of that paper lacks its table. Its prose finds this; the bounds are ours.", findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        default=os.environ.get("DENDRA_DATA"),
        help="folder that holds the data sets, or a folder papers with them (default: DENDRA_DATA)",
    )
    parser.add_argument("--out", type=pathlib.Path, default="build/reproduce")
    parser.add_argument("--dendra", default="dendra", help="the command")
    parser.add_argument("--paper", choices=["ldnm", "mtn"], help="run only one")
    parser.add_argument("--repeats", type=int, default=500, help="splits of the multithreshold experiment")
    parser.add_argument("--jobs", type=int, default=0, help="cores to use (default: all)")
    args = parser.parse_args()
    if not args.data:
        parser.error("name the data folder, as in: make reproduce DATA=FOLDER; docs/papers.md says what it must hold")
    data = pathlib.Path(args.data).expanduser()
    lab = Lab(args.dendra, data / "papers" if (data / "papers").is_dir() else data, args.out, args.jobs)
    for name in published.DATA:  # so that a bad file stops the run at its start
        if args.paper in (None, "ldnm" if name in published.TABLE_6_DATA else "mtn"):
            lab.table(name)
    if args.paper != "mtn":
        tables_2_and_3(lab)
        tables_6_and_7(lab)
    if args.paper != "ldnm":
        multithreshold(lab, args.repeats)
    print(f"\n{lab.met} checks hold and {lab.missed} miss. The runs and their pages are in {lab.out}.")


if __name__ == "__main__":
    main()
