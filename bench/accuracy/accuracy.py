#!/usr/bin/env python3
"""Score dendra and the classifiers a user would otherwise pick, on the same folds.

Stratified 5-fold cross-validation, three times over for tables under 1,000 rows,
on one thread. Prints one JSON line per table and classifier: mean test accuracy in
percent, mean size (a tree's splits, a circuit's literals) and mean seconds per fit.

    accuracy.py DATA/papers/*.csv --peers lightgbm --dendra ./dendra
    accuracy.py DATA/more/* --peers cart16 --dendra './dendra --max-comparators 16'
"""

import argparse
import io
import json
import pathlib
import shlex
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

# A classifier is fitted to one frame and applied to another. It gives predictions, size and seconds.
Outcome = tuple[np.ndarray, float, float]
Classifier = Callable[[pd.DataFrame, pd.DataFrame], Outcome]


def encode(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Give each category a column of its own, for the peers."""
    x = pd.get_dummies(train.drop(columns="class"), dtype=float)
    unseen = pd.get_dummies(test.drop(columns="class"), dtype=float).reindex(columns=x.columns, fill_value=0)
    return x.to_numpy(float), unseen.to_numpy(float)


def peer(make: Callable[[], Any], size: Callable[[Any], int]) -> Classifier:
    def run(train: pd.DataFrame, test: pd.DataFrame) -> Outcome:
        x, unseen = encode(train, test)
        start = time.perf_counter()
        model = make().fit(x, train["class"].to_numpy())
        seconds = time.perf_counter() - start
        return model.predict(unseen), size(model), seconds

    return run


def splits(tree: Any) -> int:
    return tree.get_n_leaves() - 1


PEERS = {
    "cart16": peer(lambda: DecisionTreeClassifier(max_leaf_nodes=17, random_state=0), splits),
    "cart64": peer(lambda: DecisionTreeClassifier(max_leaf_nodes=65, random_state=0), splits),
    "forest": peer(lambda: RandomForestClassifier(random_state=0), lambda m: sum(map(splits, m.estimators_))),
    "lightgbm": peer(
        lambda: lightgbm.LGBMClassifier(verbose=-1, n_jobs=1),
        lambda m: sum(tree["num_leaves"] - 1 for tree in m.booster_.dump_model()["tree_info"]),
    ),
}


def dendra(command: str) -> Classifier:
    program, *flags = shlex.split(command)

    def call(*words: str) -> str:
        return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE, text=True).stdout

    def run(train: pd.DataFrame, test: pd.DataFrame) -> Outcome:
        with tempfile.TemporaryDirectory() as folder:
            train.to_csv(f"{folder}/train.csv", index=False)
            test.drop(columns="class").to_csv(f"{folder}/test.csv", index=False)
            fit = json.loads(call("train", f"{folder}/train.csv", "--label", "class", "--threads", "1",
                                  "-o", f"{folder}/model.json", "--json", *flags))
            answer = call("predict", f"{folder}/model.json", f"{folder}/test.csv")
        predictions = pd.read_csv(io.StringIO(answer), dtype=str, keep_default_na=False)["prediction"]
        return predictions.to_numpy(), fit["literals"], fit["train_seconds"]

    return run


def folds(path: pathlib.Path) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield the training and test rows of each fold."""
    table = pd.read_csv(path, dtype={"class": str}, keep_default_na=False, na_values=[""])
    table = table.drop(columns="subject", errors="ignore")
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=3 if len(table) < 1000 else 1, random_state=0)
    for train, test in splitter.split(table, table["class"]):
        yield table.iloc[train], table.iloc[test]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", type=pathlib.Path, help="CSV with a `class` column")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--dendra", help="the program, then any flags for `train`")
    job = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class|X does not have valid feature names")

    classifiers = {name: PEERS[name] for name in job.peers}
    if job.dendra:
        classifiers["dendra"] = dendra(job.dendra)
    for path in job.tables:
        for name, run in classifiers.items():
            results = []
            for train, test in folds(path):
                predictions, size, seconds = run(train, test)
                results.append((100 * np.mean(predictions == test["class"].to_numpy()), size, seconds))
            accuracy, size, seconds = np.mean(results, axis=0)
            print(json.dumps({"table": path.name.split(".")[0], "classifier": name, "accuracy": round(accuracy, 2),
                              "size": round(size), "seconds": round(seconds, 4)}), flush=True)


if __name__ == "__main__":
    main()
