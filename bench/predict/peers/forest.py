"""Prints the nanoseconds that LightGBM, with its defaults, takes to predict a row on one core.

Arguments: a CSV file, its label column, and the number of rows to draw from it.
"""

import sys
import time

import lightgbm
import numpy as np
import pandas as pd

table = pd.read_csv(sys.argv[1])
labels = table.pop(sys.argv[2])
for name in table.select_dtypes(exclude="number"):
    table[name] = pd.factorize(table[name])[0]
x = table.to_numpy(np.float32)
forest = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(x, labels).booster_
rows = np.ascontiguousarray(x[np.random.default_rng(1).integers(len(x), size=int(sys.argv[3]))])
start = time.perf_counter()
forest.predict(rows, num_threads=1)
print((time.perf_counter() - start) * 1e9 / len(rows))
