"""Train a model of each kind on other inputs, and write each with its library's advisories.

Usage: fresh_inputs.py FOLDER. `MODEL.csv` has physical rows, with their region's two inputs.
"""

import contextlib
import csv
import sys
import warnings
from typing import Any

import catboost  # type: ignore[import-untyped]
import lightgbm
import numpy as np
import onnx
import xgboost
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ADVISORIES = np.array(["COC", "WL", "WR", "SL", "SR"])
RANDOM = np.random.default_rng(0)
COUNT = 400
ROWS = {
    "rho": RANDOM.uniform(0, 20_000, COUNT),
    "theta": RANDOM.uniform(-np.pi, np.pi, COUNT),
    "psi": RANDOM.uniform(-np.pi, np.pi, COUNT),
    "v_own": RANDOM.uniform(100, 1200, COUNT),
    "v_int": RANDOM.uniform(0, 1200, COUNT),
    "previous": RANDOM.integers(0, 5, COUNT),
    "tau": RANDOM.choice([0, 1, 5, 10, 20, 40, 60, 80, 100], COUNT),
}
ALL = ROWS | {
    "x": ROWS["rho"] * np.cos(ROWS["theta"]),
    "y": ROWS["rho"] * np.sin(ROWS["theta"]),
    "sin_theta": np.sin(ROWS["theta"]),
    "cos_theta": np.cos(ROWS["theta"]),
    "sin_psi": np.sin(ROWS["psi"]),
    "cos_psi": np.cos(ROWS["psi"]),
}
IS_STRONG = ALL["cos_psi"] + ALL["previous"] / 4 < 0.5
IS_CLEAR = ALL["x"] + 100 * ALL["tau"] > 8000
LABELS = np.where(IS_CLEAR, 0, 1 + (ALL["y"] > 0) + 2 * IS_STRONG)


def columns(names: list[str]) -> Any:
    return np.column_stack([ALL[name] for name in names]).astype(float)


def record(model: str, advisories: Any) -> None:
    rows = zip(*ROWS.values(), ADVISORIES[np.ravel(advisories)], strict=True)
    with open(f"{model}.csv", "w", newline="") as file:
        csv.writer(file).writerows([[*ROWS, "advisory"], *rows])


def boosters() -> None:
    names = ["x", "y", "psi", "v_own", "v_int"]
    data = xgboost.DMatrix(columns(names), LABELS, feature_names=names)
    booster = xgboost.train({"objective": "multi:softmax", "num_class": 5, "nthread": 1}, data, 4)
    booster.save_model("xgboost.json")
    record("xgboost.json", booster.predict(data).astype(int))

    names = list(ALL)[::-1]
    settings = {"objective": "multiclass", "num_class": 5, "verbose": -1, "num_threads": 1}
    light = lightgbm.train(
        settings, lightgbm.Dataset(columns(names), LABELS, feature_name=names), 4
    )
    light.save_model("lightgbm.txt")
    record("lightgbm.txt", np.asarray(light.predict(columns(names))).argmax(axis=1))

    names = ["tau", *list(ROWS)[:6]]
    cat = catboost.CatBoostClassifier(8, verbose=0, allow_writing_files=False, thread_count=1)
    cat.fit(catboost.Pool(columns(names), LABELS, feature_names=names)).save_model("catboost.cbm")
    record("catboost.cbm", cat.predict(columns(names)))


def pipelines() -> None:
    derived = ["previous", "x", "y", "sin_psi", "cos_psi", "v_own", "tau"]
    for file, names, learner in [
        ("forest.onnx", derived, RandomForestClassifier(1, max_depth=5, random_state=0)),
        ("relu_derived.onnx", derived, MLPClassifier([12], max_iter=60, random_state=0)),
        ("relu_regions.onnx", list(ROWS), MLPClassifier([12], max_iter=60, random_state=0)),
        ("tanh.onnx", derived, MLPClassifier([12], "tanh", max_iter=60, random_state=0)),
    ]:
        inputs = columns(names).astype(np.float32)
        fitted = make_pipeline(StandardScaler(), learner).fit(inputs, LABELS)
        model = to_onnx(fitted, inputs[:1])
        onnx.helper.set_model_props(model, {"feature_names": ",".join(names)})
        onnx.save(model, file)
        record(file, fitted.predict(inputs))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with contextlib.chdir(sys.argv[1]):
        boosters()
        pipelines()
