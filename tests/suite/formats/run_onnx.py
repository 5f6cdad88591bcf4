"""Runs every `NAME.onnx` in a folder on ONNX Runtime, and writes its answers to `NAME.csv`.

Usage: run_onnx.py FOLDER INPUTS.csv
"""

import csv
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]

ADVISORIES = ["COC", "WL", "WR", "SL", "SR"]


def main() -> None:
    inputs = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1, usecols=range(5))
    options = onnxruntime.SessionOptions()
    # More threads add the trees in another order.
    options.intra_op_num_threads = 1
    for model in Path(sys.argv[1]).glob("*.onnx"):
        onnx.checker.check_model(model, full_check=True)
        session = onnxruntime.InferenceSession(model, options)
        costs, labels = session.run(["costs", "label"], {"inputs": inputs})
        rows = [[*row, ADVISORIES[at]] for row, at in zip(costs.tolist(), labels, strict=True)]
        with model.with_suffix(".csv").open("w", newline="") as file:
            csv.writer(file).writerows([[*ADVISORIES, "advisory"], *rows])


if __name__ == "__main__":
    main()
