"""The papers' other classifiers, run through scikit-learn on the splits that dendra saved."""

import hashlib
import json
import pathlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

# The LDNM paper's Table 4, on inputs scaled to [0, 1] by the training rows. It gives no kernel
# width; "auto" was scikit-learn's default until version 0.22.
LDNM_PAPER = {
    name: make_pipeline(MinMaxScaler(), classifier)
    for name, classifier in {
        "KNN": KNeighborsClassifier(3),
        "MLP": MLPClassifier((100,)),
        "Random forest": RandomForestClassifier(5, max_depth=3),
        "NB": GaussianNB(),
        "SVM": SVC(C=0.5, gamma="auto"),
        "Decision tree": DecisionTreeClassifier(max_depth=8),
    }.items()
}

# The multithreshold paper takes scikit-learn's defaults, and mentions no scaling.
MTN_PAPER = {
    "Perceptron": Perceptron(),
    "KNN": KNeighborsClassifier(),
    "Random forest": RandomForestClassifier(),
    "MLP": MLPClassifier(),
}


def fit(key: str, classifier: Any, x: np.ndarray, y: np.ndarray, line: str) -> dict[str, Any]:
    """Fit a classifier to the split that one line of splits.jsonl holds, with its number as the seed."""
    split = json.loads(line)
    classifier = sklearn.clone(classifier)
    classifier.set_params(**{name: split["split"] for name in classifier.get_params() if name.endswith("random_state")})
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the papers' iteration limits are part of the experiment
        classifier.fit(x[split["train"]], y[split["train"]])
        return {"key": key, **{part: classifier.score(x[split[part]], y[split[part]]) for part in ("train", "test")}}


def scores(
    classifier: Any, x: np.ndarray, y: np.ndarray, run: pathlib.Path, cache: pathlib.Path, jobs: int
) -> np.ndarray:
    """Return the training and test accuracy on each split of a saved run, as a splits × 2 array.

    Each fit is added to the cache file as it ends, under a digest of all that decides it.
    """
    known = {}
    if cache.exists():
        known = {entry["key"]: entry for entry in map(json.loads, cache.read_text().splitlines())}
    common = hashlib.sha256(f"{sklearn.__version__} {classifier!r}".encode() + x.tobytes() + y.tobytes()).hexdigest()
    keys = []

    def missing() -> Iterator[Any]:
        with (run / "splits.jsonl").open() as lines:
            for line in lines:
                keys.append(hashlib.sha256((common + line).encode()).hexdigest()[:32])
                if keys[-1] not in known:
                    yield delayed(fit)(keys[-1], classifier, x, y, line)

    with cache.open("a") as out:
        for entry in Parallel(jobs, return_as="generator")(missing()):
            known[entry["key"]] = entry
            print(json.dumps(entry), file=out, flush=True)
    return np.array([[known[key]["train"], known[key]["test"]] for key in keys])
