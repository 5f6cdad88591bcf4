"""Small models of five libraries. Each learner saves a file, and returns its function."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import torch
import xgboost
from numpy.typing import NDArray
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

Array = NDArray[Any]
Function = Callable[[Array], Array]


@dataclass
class Job:
    """`targets` has a class for each row, or five numbers. `size` is from 0, tiny, to 1."""

    inputs: Array
    targets: Array
    size: float
    seed: int
    path: Path
    # Whether a network has a scaler in front.
    scaler: bool = True

    @property
    def classifies(self) -> bool:
        return self.targets.ndim == 1

    def between(self, low: int, high: int) -> int:
        return round(low + self.size * (high - low))


def fit_xgboost(job: Job) -> Function:
    settings: dict[str, Any] = {"max_depth": job.between(2, 6), "eta": 0.5, "nthread": 1}
    if job.classifies:
        settings |= {"objective": "multi:softmax", "num_class": 5}
    model = xgboost.train(settings, xgboost.DMatrix(job.inputs, job.targets), job.between(2, 12))
    job.path.write_bytes(model.save_raw("json"))
    return lambda rows: np.asarray(model.predict(xgboost.DMatrix(rows)))


def fit_lightgbm(job: Job) -> Function:
    settings: dict[str, Any] = {"objective": "multiclass", "num_class": 5}
    settings |= {"num_leaves": job.between(4, 24)}
    settings |= {"learning_rate": 0.2, "lambda_l2": 1, "verbose": -1, "num_threads": 1}
    model = lightgbm.train(settings, lightgbm.Dataset(job.inputs, job.targets), job.between(2, 15))
    model.save_model(job.path)
    return lambda rows: np.asarray(model.predict(rows).argmax(axis=1))


def fit_catboost(job: Job) -> Function:
    loss = "MultiClass" if job.classifies else "MultiRMSE"
    settings: dict[str, object] = {"loss_function": loss, "verbose": 0}
    settings |= {"iterations": job.between(3, 25), "depth": job.between(2, 6), "thread_count": 1}
    settings |= {"learning_rate": 0.5, "border_count": 64, "allow_writing_files": False}
    model = catboost.CatBoost(settings).fit(job.inputs, job.targets)
    model.save_model(str(job.path))
    if job.classifies:
        return lambda rows: np.ravel(model.predict(rows, prediction_type="Class"))
    return lambda rows: np.asarray(model.predict(rows))


def fit_scikit_learn(job: Job) -> Function:
    shape = {"max_depth": job.between(3, 8), "random_state": job.seed}
    width = job.between(8, 24)
    layers = MLPClassifier(
        (width, width), learning_rate_init=0.02, max_iter=job.between(3, 8), random_state=job.seed
    )
    classifiers = [
        DecisionTreeClassifier(**shape),
        DecisionTreeClassifier(**shape, class_weight="balanced"),
        RandomForestClassifier(5, **shape),
        make_pipeline(StandardScaler(), layers),
    ]
    model = classifiers[job.seed % 4] if job.classifies else RandomForestRegressor(3, **shape)
    model.fit(job.inputs, job.targets)
    job.path.write_bytes(to_onnx(model, job.inputs[:1]).SerializeToString())
    return lambda rows: np.asarray(model.predict(rows))


class Scaler(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, rows: Any) -> None:
        super().__init__()
        self.mean, self.deviation = rows.mean(0), rows.std(0)

    def forward(self, rows: Any) -> Any:
        return (rows - self.mean) / self.deviation


def fit_pytorch(job: Job) -> Function:
    nn, width = torch.nn, job.between(8, 24)
    torch.manual_seed(job.seed)
    inputs, targets = torch.tensor(job.inputs.tolist()), torch.tensor(job.targets.tolist())
    hidden = [nn.Linear(inputs.shape[1], width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()]
    last = nn.Linear(width, 5)
    model = nn.Sequential(*([Scaler(inputs)] if job.scaler else []), *hidden, last)
    # Costs are learned at a size near 1, and the last layer then takes their scale.
    scale = 1.0 if job.classifies else float(targets.std())
    loss = nn.CrossEntropyLoss() if job.classifies else nn.L1Loss()
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(job.between(30, 200)):
        batch = torch.randint(len(inputs), (256,))
        optimiser.zero_grad()
        wanted = targets[batch] if job.classifies else targets[batch] / scale
        loss(model(inputs[batch]), wanted).backward()
        optimiser.step()
    last.weight.data *= scale
    last.bias.data *= scale
    saved = nn.Sequential(model, nn.Softmax(1)) if job.classifies else model
    torch.onnx.export(saved, inputs[:1], str(job.path))

    def function(rows: Array) -> Array:
        outputs = np.array(model(torch.tensor(rows.tolist())).tolist())
        return outputs.argmax(axis=1) if job.classifies else outputs

    return function


LEARNERS: dict[str, Callable[[Job], Function]] = {
    "xgboost": fit_xgboost,
    "lightgbm": fit_lightgbm,
    "catboost": fit_catboost,
    "scikit-learn": fit_scikit_learn,
    "pytorch": fit_pytorch,
}
