"""Trains the models of the trial of readings: honest ones, as many that mislead, and some of
other policies.

    python benches/reading/make.py ACASXU NETWORKS FOLDER SEED [COUNT]

Each model is saved with the advisories that it means on some physical rows, for `judge.py`.
"""

import functools
import io
import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from fitting import LEARNERS, Array, Function, Job

LOW, HIGH = np.array([0, -np.pi, -np.pi, 100, 0]), np.array([60760, np.pi, np.pi, 1200, 1200])
MEAN = np.array([19791.091, 0, 0, 650, 600])
RANGE = np.array([60261, 2 * np.pi, 2 * np.pi, 1100, 1200])
COST_MEAN, COST_RANGE = 7.5188840201005975, 373.94992
DEGREE, METRE = 180 / np.pi, 0.3048
POOL, TEST_ROWS = 8000, 500
# A third of these learn the demo policy, and the rest a random function.
OTHER_POLICIES = 60

Facts = dict[str, object]

INPUTS: dict[str, Function] = {
    "metres": lambda rows: rows * [METRE, 1, 1, METRE, METRE],
    "degrees": lambda rows: rows * [1, DEGREE, DEGREE, 1, 1],
    "metres and degrees": lambda rows: rows * [METRE, DEGREE, DEGREE, METRE, METRE],
    "miles and knots": lambda rows: rows * [METRE / 1852, 1, 1, 0.592484, 0.592484],
    "normalised": lambda rows: (rows - MEAN) / RANGE,
    "standardised": lambda rows: (rows - rows.mean(axis=0)) / rows.std(axis=0),
    "from 0 to 1": lambda rows: (rows - LOW) / (HIGH - LOW),
}
FAULTS = ["units"] * 4 + ["input order", "sorted advisories", "sorted advisories"]
FAULTS += ["shuffled advisories", "sign", "sign", "normalised costs"]


def table(rows: Array) -> str:
    return "\n".join(",".join(map(repr, row)) for row in rows.tolist())


def shuffled(rng: np.random.Generator) -> Array:
    while (np.diff(order := rng.permutation(5)) == 1).all():
        pass
    return order


def make(rng: np.random.Generator, rows: Array, costs: Array, fault: str, path: Path) -> Facts:
    """Trains one model on the first of `rows`, and describes it by its answers on the last."""
    libraries = list(LEARNERS)
    if needs_costs := fault in ("sign", "normalised costs"):
        libraries.remove("lightgbm")
    library = str(rng.choice(libraries))
    classifies = not needs_costs and (library == "lightgbm" or rng.random() < 0.65)
    # A third are poor: tiny, or trained on few rows.
    size, count = rng.uniform(0.4, 1), 4000
    if is_poor := rng.random() < 1 / 3:
        size, count = (rng.uniform(0, 0.2), count) if rng.random() < 0.5 else (size, 150)
    scaler, order = True, np.arange(5)
    if fault == "units":
        fault = str(rng.choice(list(INPUTS)))
        rows, scaler = INPUTS[fault](rows), fault not in ("normalised", "standardised")
    elif fault == "input order":
        rows = rows[:, shuffled(rng)]
    elif fault.endswith("advisories"):
        order = np.array([0, 3, 4, 1, 2]) if fault.startswith("sorted") else shuffled(rng)
    elif fault == "none" and library == "pytorch" and rng.random() < 0.4:
        # A bare network is as the published ones are, or takes physical units.
        scaler = False
        if rng.random() < 0.6:
            rows, costs = INPUTS["normalised"](rows), (costs - COST_MEAN) / COST_RANGE
    targets, sign = costs[:count, order], -1 if fault == "sign" else 1
    if fault == "normalised costs":
        targets = (targets - COST_MEAN) / COST_RANGE
    targets = targets.argmin(axis=1) if classifies else sign * targets
    if classifies:
        # Every library then has all five classes.
        targets[:5] = np.arange(5)
    rows = rows.astype(np.float32)
    job = Job(rows[:count], targets, size, int(rng.integers(1 << 30)), path, scaler)
    own = LEARNERS[library](job)(rows[-TEST_ROWS:])
    advisories = order[(own if classifies else (sign * own).argmin(axis=1)).astype(int)]
    facts = {"library": library, "fault": fault, "poor": is_poor, "classifies": classifies}
    return facts | {"file": path.name, "advisories": advisories.tolist()}


def costs_of(program: str, text: str, *policy: str) -> Array:
    command = [program, "predict", policy[0], "-", *policy[1:]]
    ran = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return np.loadtxt(io.StringIO(ran.stdout), delimiter=",", skiprows=1, usecols=range(5))


def random_costs(rng: np.random.Generator, rows: Array) -> Array:
    hidden = np.maximum(0, INPUTS["standardised"](rows) @ rng.normal(size=(5, 8)))
    return np.asarray(hidden @ rng.normal(size=(8, 5)))


def main(program: str, networks: str, out: str, seed: str, count: str = "220") -> None:
    warnings.simplefilter("ignore")
    rng, folder = np.random.default_rng(int(seed)), Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    rows = rng.uniform(LOW, HIGH, (POOL, 5))
    (folder / "rows.csv").write_text(table(rows[-TEST_ROWS:]))
    text, models = table(rows), []
    policy = functools.cache(functools.partial(costs_of, program, text))
    faults = ["none"] * int(count) + list(rng.choice(FAULTS, int(count)))
    for number, fault in enumerate(faults + ["another policy"] * OTHER_POLICIES):
        region = f"{rng.integers(1, 6)}_{rng.integers(1, 10)}"
        if fault != "another policy":
            costs = policy("network", "--region", region, "--networks", networks)
        else:
            costs = random_costs(rng, rows) if number % 3 else policy("demo", "--region", region)
        picked = np.r_[rng.permutation(POOL - TEST_ROWS), POOL - TEST_ROWS : POOL]
        made = make(rng, rows[picked], costs[picked], str(fault), folder / f"model{number}")
        models.append(made | {"region": region})
    (folder / "models.json").write_text(json.dumps(models))


if __name__ == "__main__":
    main(*sys.argv[1:])
