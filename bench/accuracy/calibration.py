#!/usr/bin/env python3
"""Measure the class probabilities of dendra and LightGBM on the folds of accuracy.py.

Prints one JSON line per table and classifier, over all test rows: the log loss, and the expected
calibration error in percent (the gap between confidence and accuracy in ten bins of confidence).

    calibration.py ./dendra DATA/papers/* DATA/more/*
"""

import io
import json
import pathlib
import subprocess
import sys
import tempfile

import lightgbm
import numpy as np
import pandas as pd
from accuracy import encode, folds


def by_lightgbm(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    x, unseen = encode(train, test)
    return np.asarray(lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(x, train["class"]).predict_proba(unseen))


def by_dendra(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(f"{folder}/train.csv", index=False)
        test.to_csv(f"{folder}/test.csv", index=False)
        for words in ("train train.csv --label class --holdout 0 --threads 1 -o m.json",
                      "predict m.json test.csv --probabilities"):
            command = [str(pathlib.Path(sys.argv[1]).resolve()), *words.split()]
            answer = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    frame = pd.read_csv(io.StringIO(answer)).drop(columns="prediction")
    return frame[sorted(frame.columns)].to_numpy()


def main() -> None:
    for path in map(pathlib.Path, sys.argv[2:]):
        for name, forecast in (("dendra", by_dendra), ("lightgbm", by_lightgbm)):
            parts = []
            for train, test in folds(path):
                p, truth = forecast(train, test), np.searchsorted(sorted(set(train["class"])), test["class"].to_list())
                parts.append((p[np.arange(len(p)), truth], p.max(axis=1), p.argmax(axis=1) == truth))
            own, confidence, right = map(np.concatenate, zip(*parts, strict=True))
            gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)
            print(json.dumps({"table": path.name.split(".")[0], "classifier": name,
                              "log_loss": round(-np.log(np.maximum(own, 1e-7)).mean(), 3),
                              "calibration_error": round(100 * np.abs(gaps).sum() / len(own), 1)}), flush=True)


if __name__ == "__main__":
    main()
