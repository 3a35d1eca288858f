"""Calls the exported Python functions, or runs the ONNX graph. See software.go for the files."""

from __future__ import annotations

import json
import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np

MANIFEST = json.loads(Path("manifest.json").read_text(encoding="utf-8"))


def indices(labels: Any) -> list[int]:
    index = {label: k for k, label in enumerate(MANIFEST["classes"])}
    return [index.get(label, -1) for label in labels]


def named(x: Any) -> dict[str, Any]:
    """Returns the columns by name in reverse order, with categories as text, and one more column."""
    columns: dict[str, Any] = {"\0": np.zeros(len(x))}
    for i, port in reversed(list(enumerate(MANIFEST["inputs"]))):
        names = dict(enumerate(port.get("categories", [])))
        columns[port["name"]] = [names.get(v) for v in x[:, i].tolist()] if names else x[:, i]
    return columns


def run_python(x: Any, probes: int) -> list[Any]:
    module = runpy.run_path(MANIFEST["name"] + ".py")
    # The double just under a float32 rounds up to it, so it must get the same class.
    doubles = np.where(np.isfinite(x), np.nextafter(x.astype(np.float64), -np.inf), x)
    answers = [module["predict_index"](x), module["predict_index"](doubles), indices(module["predict"](named(x)))]
    if "scores" in module:
        answers.append(module["scores"](x[:probes]))
    if "predict_proba" in module:
        answers.append(np.rint(1e6 * module["predict_proba"](x[:probes])))
    return answers


def run_onnx(x: Any, probes: int) -> list[Any]:
    import onnxruntime

    session = onnxruntime.InferenceSession(MANIFEST["name"] + ".onnx", providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    parts = [session.run(None, {"X": part}) for part in np.split(x, range(1, len(x), 4099))]
    outputs = {name: np.concatenate([part[i] for part in parts]) for i, name in enumerate(names)}
    answers = [outputs["class_index"], indices(outputs["label"])]
    if "scores" in outputs:
        answers.append(outputs["scores"][:probes])
    if "probabilities" in outputs:
        answers.append(np.rint(1e6 * outputs["probabilities"][:probes]))
    return answers


def main() -> None:
    sizes: list[int] = np.fromfile("rows.bin", np.int32, 3).tolist()
    rows, probes, inputs = sizes
    x: np.ndarray = np.ascontiguousarray(np.fromfile("rows.bin", np.float32, offset=12).reshape(inputs, rows).T)
    answers = (run_onnx if sys.argv[1] == "onnx" else run_python)(x, probes)
    np.concatenate([np.ravel(answer) for answer in answers]).astype(np.int32).tofile("answers.bin")


if __name__ == "__main__":
    main()
