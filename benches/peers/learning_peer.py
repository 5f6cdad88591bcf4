"""A peer's side of one learning benchmark. It prints its CPU seconds and its accuracy as JSON.

Each peer is imported only where it is used, so that the others do not count toward its memory.
"""

import argparse
import itertools
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MEANS = [19791.091, 0.0, 0.0, 650.0, 600.0]
RANGES = [60261.0, 6.28318530718, 6.28318530718, 1100.0, 1200.0]
BATCH_ROWS = 4096

# The network that the perceptrons fit, and how.
LAYERS = [32, 32, 32, 32]
STEP_ROWS = 512
LEARNING_RATE = 0.01

Rows = NDArray[np.float32]
# The seconds that the work took, and the advisory for each test row.
Outcome = tuple[float, NDArray[Any]]


@dataclass
class Job:
    model: Path
    inputs: Rows
    labels: NDArray[np.int32]
    test: Rows
    rounds: int


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def oracle(job: Job) -> Outcome:
    import onnx
    import onnxruntime

    network = onnx.load(job.model)
    weights = {tensor.name for tensor in network.graph.initializer}
    (real_input,) = (each for each in network.graph.input if each.name not in weights)
    for tensor in (real_input, network.graph.output[0]):
        tensor.type.tensor_type.shape.dim[0].dim_param = "rows"
    # As constants, the weights can be packed and fused ahead of time.
    for weight in [each for each in network.graph.input if each.name in weights]:
        network.graph.input.remove(weight)
    network.ir_version = max(network.ir_version, 4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(network.SerializeToString(), options)
    rows = ((job.test - MEANS) / RANGES).astype(np.float32).reshape(-1, 1, 1, len(MEANS))
    batches = [rows[first : first + BATCH_ROWS] for first in range(0, len(rows), BATCH_ROWS)]
    seconds, costs = timed(lambda: [session.run(None, {real_input.name: b})[0] for b in batches])
    return seconds, np.concatenate(costs).argmin(axis=1)


def catboost(job: Job) -> Outcome:
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(
        loss_function="MultiClass",
        iterations=job.rounds,
        depth=10,
        learning_rate=0.5,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )
    seconds, _ = timed(lambda: model.fit(job.inputs, job.labels))
    model.save_model(str(job.model))
    return seconds, model.predict(job.test, thread_count=1).ravel()


def predict(job: Job) -> Outcome:
    from catboost import CatBoostClassifier, Pool

    model = CatBoostClassifier().load_model(str(job.model))
    pool = Pool(np.asfortranarray(job.test))
    seconds, scores = timed(lambda: model.predict(pool, "RawFormulaVal", thread_count=1))
    return seconds, model.classes_[scores.argmax(axis=1)]


def lightgbm(job: Job) -> Outcome:
    import lightgbm

    settings = {"objective": "multiclass", "num_class": 5, "num_leaves": 255, "learning_rate": 0.2}
    quiet = {"num_threads": 1, "verbose": -1}
    rows = lightgbm.Dataset(job.inputs, job.labels)
    seconds, model = timed(lambda: lightgbm.train(settings | quiet, rows, job.rounds))
    model.save_model(job.model)
    return seconds, np.asarray(model.predict(job.test)).argmax(axis=1)


def xgboost(job: Job) -> Outcome:
    import xgboost

    settings = {"objective": "multi:softmax", "num_class": 5, "max_depth": 8, "nthread": 1}
    rows = xgboost.DMatrix(job.inputs, job.labels)
    seconds, model = timed(lambda: xgboost.train(settings, rows, job.rounds))
    model.save_model(job.model)
    return seconds, model.predict(xgboost.DMatrix(job.test))


def standardised(job: Job) -> tuple[Rows, Rows]:
    mean, spread = job.inputs.mean(axis=0), job.inputs.std(axis=0)
    return (job.inputs - mean) / spread, (job.test - mean) / spread


def perceptron(job: Job) -> Outcome:
    """Each round is a pass over the rows. The learning rate falls between them on a cosine."""
    from sklearn.neural_network import MLPClassifier

    (inputs, test), classes = standardised(job), np.unique(job.labels)
    model = MLPClassifier(LAYERS, alpha=0, batch_size=STEP_ROWS, random_state=1)

    def fit() -> None:
        model.set_params(learning_rate_init=LEARNING_RATE)
        for done in range(1, job.rounds + 1):
            model.partial_fit(inputs, job.labels, classes=classes)
            rate = LEARNING_RATE * (1 + math.cos(math.pi * done / job.rounds)) / 2
            model._optimizer.learning_rate_init = rate

    return timed(fit)[0], model.predict(test)


def pytorch(job: Job) -> Outcome:
    """Each round is a pass over the rows, by Adam with a cosine schedule."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(1)
    inputs, test = map(torch.from_numpy, standardised(job))
    labels, model = torch.from_numpy(job.labels).long(), torch.nn.Sequential()
    for before, after in itertools.pairwise([inputs.shape[1], *LAYERS]):
        model.extend([torch.nn.Linear(before, after), torch.nn.ReLU()])
    model.append(torch.nn.Linear(LAYERS[-1], 5))
    adam = torch.optim.Adam(model.parameters(), LEARNING_RATE, foreach=True)
    steps = job.rounds * math.ceil(len(labels) / STEP_ROWS)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps)

    def fit() -> None:
        for _ in range(job.rounds):
            order = torch.randperm(len(labels))
            batches = inputs[order].split(STEP_ROWS), labels[order].split(STEP_ROWS)
            for rows, wanted in zip(*batches, strict=True):
                adam.zero_grad()
                torch.nn.functional.cross_entropy(model(rows), wanted).backward()
                adam.step()
                schedule.step()

    seconds, _ = timed(fit)
    with torch.no_grad():
        return seconds, model(test).argmax(dim=1).numpy()


def main() -> None:
    every = oracle, catboost, predict, lightgbm, xgboost, perceptron, pytorch
    jobs = {job.__name__: job for job in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    for name in ("model", "train", "test"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=200)
    args = parser.parse_args()
    train, test = np.load(args.train, mmap_mode="r"), np.load(args.test, mmap_mode="r")
    inputs, test_inputs = (np.ascontiguousarray(t[:, :5], np.float32) for t in (train, test))
    job = Job(args.model, inputs, train[:, -1].astype(np.int32), test_inputs, args.rounds)
    seconds, advisories = jobs[args.job](job)
    print(json.dumps({"cpu_seconds": seconds, "accuracy": (advisories == test[:, -1]).mean()}))


if __name__ == "__main__":
    main()
