"""Trains small models, and writes each with its library's own answers into a folder.

Usage: fresh_models.py FOLDER. The folder gets the models, `NAME.expected.csv` and `index.csv`.
"""

import contextlib
import csv
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catboost  # type: ignore[import-untyped]
import lightgbm
import numpy as np
import xgboost
from numpy.typing import NDArray

Array = NDArray[Any]

RANDOM = np.random.default_rng(1)
# Coarse values put many inputs on a threshold, and on zero.
INPUTS = np.round(RANDOM.normal(size=(600, 4)), 1)
VALUE = INPUTS[:, 0] * INPUTS[:, 1] + np.sin(3 * INPUTS[:, 2]) + 2 * (INPUTS[:, 3] == 0)
POSITIVE = np.exp(VALUE / 4)
CLASS = np.digitize(VALUE, [-0.5, 0.7])
YES = (VALUE > 0.8).astype(int)
TARGETS = np.column_stack([VALUE, POSITIVE, -VALUE])


def probes() -> Array:
    """Rows on and beside the likely thresholds, in steps of both float32 and float64."""
    rows = np.round(RANDOM.normal(size=(400, 4)) * 20) / 20
    rows *= 1 + RANDOM.choice([0, 2e-16, -2e-16, 3e-8, -3e-8, 6e-8, -6e-8], size=rows.shape)
    tiny = RANDOM.choice([0, 1e-36, -1e-36, 1.0000000180025095e-35, -1.0000000180025095e-35], 400)
    rows[::3, 3] = tiny[::3]
    return rows


PROBES = probes()


@dataclass
class Case:
    files: list[str]
    scores: Array
    labels: Array | None


def catboost_cases() -> Iterator[Case]:
    words = np.array(["up", "down", "left"])
    cases: dict[str, tuple[Array, dict[str, Any]]] = {
        "depthwise": (words[CLASS], {"loss_function": "MultiClass", "grow_policy": "Depthwise"}),
        "lossguide": (VALUE, {"loss_function": "MAE", "grow_policy": "Lossguide"}),
        "one_vs_all": (CLASS * 2, {"loss_function": "MultiClassOneVsAll"}),
        "declared": (CLASS * 2, {"loss_function": "MultiClass", "classes_count": 6}),
        "two_classes": (YES, {"loss_function": "MultiClass"}),
        "booleans": (YES == 1, {"loss_function": "Logloss", "boost_from_average": True}),
        "cross_entropy": (YES, {"loss_function": "CrossEntropy"}),
        "targets": (TARGETS, {"loss_function": "MultiRMSE"}),
        "scaled": (POSITIVE, {"loss_function": "Poisson", "ignored_features": [1]}),
    }
    common = {"iterations": 6, "depth": 4, "verbose": 0, "allow_writing_files": False}
    for name, (target, settings) in cases.items():
        model = catboost.CatBoost({**common, **settings, "thread_count": 1}).fit(INPUTS, target)
        if name == "scaled":
            model.set_scale_and_bias(-0.3, 1.5)
        files = [f"catboost_{name}.cbm", f"catboost_{name}.json"]
        model.save_model(files[0])
        model.save_model(files[1], format="json")
        classifies = target.dtype != float
        labels = model.predict(PROBES, prediction_type="Class").ravel() if classifies else None
        yield Case(files, model.predict(PROBES, prediction_type="RawFormulaVal"), labels)


def xgboost_cases() -> Iterator[Case]:
    cases: dict[str, tuple[Array, dict[str, Any]]] = {
        "multi:softmax": (CLASS, {"num_class": 3, "tree_method": "exact", "gamma": 2}),
        "multi:softprob": (CLASS, {"num_class": 4, "booster": "dart", "rate_drop": 0.4}),
        "binary:logistic": (YES, {"grow_policy": "lossguide", "num_parallel_tree": 2}),
        "binary:hinge": (YES, {}),
        "reg:logistic": (YES, {}),
        "reg:squarederror": (TARGETS, {"multi_strategy": "multi_output_tree"}),
        "reg:absoluteerror": (VALUE, {}),
        "reg:pseudohubererror": (VALUE, {}),
        "reg:squaredlogerror": (POSITIVE, {}),
        "reg:quantileerror": (VALUE, {"quantile_alpha": [0.2, 0.8]}),
        "reg:gamma": (POSITIVE, {}),
        "reg:tweedie": (POSITIVE, {}),
        "survival:cox": (POSITIVE, {}),
        "survival:aft": (POSITIVE, {"base_score": 0.7}),
        "rank:pairwise": (CLASS, {"base_score": 0.7}),
        "rank:ndcg": (CLASS, {"base_score": 0.7}),
        "rank:map": (YES, {"base_score": 0.7}),
    }
    for objective, (target, settings) in cases.items():
        data = xgboost.DMatrix(INPUTS, target)
        if objective == "survival:aft":
            data.set_info(label_lower_bound=target, label_upper_bound=target)
        common = {"objective": objective, "max_depth": 4, "nthread": 1}
        model = xgboost.train({**common, **settings}, data, 5)
        files = [f"xgboost_{objective.replace(':', '_')}.{end}" for end in ("json", "ubj")]
        for file in files:
            model.save_model(file)
        scores = model.predict(xgboost.DMatrix(PROBES), output_margin=True)
        yield Case(files, scores, winners(scores, objective.startswith(("multi", "binary"))))


def lightgbm_cases() -> Iterator[Case]:
    cases: dict[str, tuple[Array, dict[str, Any]]] = {
        "multiclassova": (CLASS, {"num_class": 3, "zero_as_missing": True}),
        "regression": (VALUE, {"zero_as_missing": True, "num_leaves": 60, "reg_sqrt": True}),
        "binary": (YES, {"sigmoid": 0.7, "data_sample_strategy": "goss"}),
        "poisson": (POSITIVE, {"use_missing": False}),
        "huber": (VALUE, {"min_data_in_leaf": 500}),
    }
    for objective, (target, settings) in cases.items():
        common = {"objective": objective, "verbose": -1, "num_threads": 1, "min_data_in_leaf": 3}
        model = lightgbm.train({**common, **settings}, lightgbm.Dataset(INPUTS, target), 5)
        files = [f"lightgbm_{objective}.txt", f"lightgbm_{objective}.json"]
        model.save_model(files[0])
        Path(files[1]).write_text(json.dumps(model.dump_model()))
        scores = np.asarray(model.predict(PROBES, raw_score=True, num_threads=1))
        yield Case(files, scores, winners(scores, target.dtype != float))


def winners(scores: Array, classifies: bool) -> Array | None:
    if not classifies:
        return None
    return np.asarray(scores.argmax(axis=1) if scores.ndim == 2 else scores > 0, dtype=int)


def write_expected(case: Case) -> str:
    name = f"{Path(case.files[0]).stem}.expected.csv"
    scores = case.scores.astype(float).reshape(len(PROBES), -1)
    header = [f"x{n}" for n in range(PROBES.shape[1])] + [f"s{n}" for n in range(scores.shape[1])]
    rows = np.column_stack([PROBES, scores]).tolist()
    if case.labels is not None:
        header.append("label")
        rows = [[*row, label] for row, label in zip(rows, case.labels, strict=True)]
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def main() -> None:
    index = [["file", "expected"]]
    for case in [*catboost_cases(), *xgboost_cases(), *lightgbm_cases()]:
        expected = write_expected(case)
        index += [[file, expected] for file in case.files]
    with open("index.csv", "w", newline="") as file:
        csv.writer(file).writerows(index)


if __name__ == "__main__":
    with contextlib.chdir(sys.argv[1]):
        main()
