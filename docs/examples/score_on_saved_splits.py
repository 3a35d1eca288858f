"""Score a scikit-learn forest on the splits of a saved run, for dendra compare.

python3 score_on_saved_splits.py DATA.csv RUN > forest.csv
"""

import json
import pathlib
import sys

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

table, run = pd.read_csv(sys.argv[1]), pathlib.Path(sys.argv[2])
y = table.pop(json.loads((run / "cv.json").read_text())["shape"]["label"])

print("split,accuracy")
for split in map(json.loads, (run / "splits.jsonl").open()):
    train, test = split["train"], split["test"]
    forest = RandomForestClassifier(random_state=0).fit(table.iloc[train], y.iloc[train])
    print(split["split"], forest.score(table.iloc[test], y.iloc[test]), sep=",")
