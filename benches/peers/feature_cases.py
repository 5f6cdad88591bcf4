"""The work in the table of features. It times Python and the peers, and lists the commands.

Its files stay in the current folder for those commands.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import onnxruntime
import pyarrow
import pyarrow.csv
import pyarrow.parquet
import skl2onnx
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import acasxu

# Nothing was tuned on this region.
REGION = "2_1"
SCALES = (1, 10)
NOISE = "rho=50ft,theta=1deg"

Work = Callable[[], object]


@dataclass
class Case:
    work: str
    size: str
    command: str = ""
    python: Work | None = None
    peer_name: str = ""
    peer: Work | None = None

    def timed(self) -> dict[str, Any]:
        words = self.command.split()
        if words and words[0] != "acasxu-check":
            words = ["acasxu", *words, "--threads=1"]
        times = {"python": seconds(self.python), "peer": seconds(self.peer)}
        return {**vars(self), "command": words, **times}


def seconds(work: Work | None) -> float | None:
    """The least time of several, unless one takes long."""
    found: list[float] = []
    while work and len(found) < 5 and sum(found) < 0.2:
        start = time.process_time()
        work()
        found.append(time.process_time() - start)
    return min(found, default=None)


def session(path: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def by_runtime(path: str) -> Callable[[Any], object]:
    loaded = session(path)
    [taken] = loaded.get_inputs()
    kind = "f8" if taken.type == "tensor(double)" else "f4"
    return lambda rows: loaded.run(None, {taken.name: rows.astype(kind, copy=False)})


def new_catboost(trees: int, borders: int = 254) -> Any:
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostClassifier(trees, 0.5, 10, border_count=borders, **quiet)


def new_lightgbm(rounds: int) -> Any:
    return lightgbm.LGBMClassifier(
        n_estimators=rounds, num_leaves=127, reg_lambda=1, n_jobs=1, verbose=-1
    )


@dataclass
class Inputs:
    """The rows and models of one scale, in files whose names start with `prefix`."""

    scale: int
    rows: int
    trees: int

    def __post_init__(self) -> None:
        self.prefix = f"x{self.scale}"
        self.samples = acasxu.sample(REGION, 2 * self.rows)
        self.some = self.samples.train.inputs[: self.rows // 20]
        for name, rows in ("rows", self.samples.train.inputs), ("one", self.some[:1]):
            header = ",".join(acasxu.INPUTS)
            np.savetxt(self.file(f"{name}.csv"), rows, "%.9g", ",", header=header, comments="")
        labelled = np.column_stack([self.some, self.samples.train.advisories[: len(self.some)]])
        header = ",".join([*acasxu.INPUTS, "advisory"])
        np.savetxt(self.file("some.csv"), labelled, "%.9g", ",", header=header, comments="")
        self.fit_models(acasxu.sample(REGION, 2 * self.rows // self.scale))

    def file(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def fit_models(self, samples: acasxu.Samples) -> None:
        # XGBoost wants every class, and few samples may lack one.
        labels = np.concatenate([range(5), samples.train.advisories[5:]])
        rows, rounds = (samples.train.inputs, labels), self.trees // 2
        boosted = xgboost.XGBClassifier(n_estimators=rounds, max_depth=8, n_jobs=1).fit(*rows)
        boosted.save_model(self.file("xgboost.ubj"))
        boosted.save_model(self.file("xgboost.json"))
        new_lightgbm(rounds).fit(*rows).booster_.save_model(self.file("lightgbm.txt"))
        oblivious = new_catboost(self.trees, borders=16).fit(*rows)
        oblivious.save_model(self.file("catboost.cbm"))
        oblivious.save_model(self.file("catboost.json"), "json")
        self.forest = RandomForestClassifier(self.trees // 4, random_state=0).fit(*rows)
        graph = skl2onnx.to_onnx(self.forest, self.some.astype("f4"), options={"zipmap": False})
        Path(self.file("forest.onnx")).write_bytes(graph.SerializeToString())
        acasxu.train(samples, trees=self.trees).save(self.file("trees.acasxu"))
        acasxu.train(samples, trees=self.trees, objective="costs").save(self.file("costs.acasxu"))
        for name, width, steps in ("narrow.onnx", 10, 500), ("wide.onnx", 128, 10):
            layers = [round(width * self.scale**0.5)] * 3
            acasxu.train(samples, "network", layers=layers, steps=steps).save(self.file(name))


def loading(given: Inputs) -> Iterator[Case]:
    readers: dict[str, tuple[str, Callable[[str], object]]] = {
        "catboost.cbm": ("CatBoost", lambda path: catboost.CatBoost().load_model(path)),
        "catboost.json": ("CatBoost", lambda path: catboost.CatBoost().load_model(path, "json")),
        "xgboost.ubj": ("XGBoost", lambda path: xgboost.Booster(model_file=path)),
        "xgboost.json": ("XGBoost", lambda path: xgboost.Booster(model_file=path)),
        "lightgbm.txt": ("LightGBM", lambda path: lightgbm.Booster(model_file=path)),
        "forest.onnx": ("ONNX Runtime", session),
        "wide.onnx": ("ONNX Runtime", session),
    }
    for name, (peer, read) in readers.items():
        path = given.file(name)
        size = f"{Path(path).stat().st_size / 1000:,.0f} kB"
        command = f"predict {path} {given.file('one.csv')}"
        ours = partial(acasxu.load, path)
        yield Case(f"Load `{name}`", size, command, ours, peer, partial(read, path))
    size = f"{len(given.forest.estimators_)} trees"
    yield Case("Load a fitted forest", size, python=partial(acasxu.load, given.forest))


def predicting(given: Inputs) -> Iterator[Case]:
    # The models stay small, so that only the rows grow.
    peers: dict[str, tuple[str, Callable[[Any], object]]] = {
        "catboost.cbm": (
            "CatBoost",
            partial(catboost.CatBoost().load_model("x1-catboost.cbm").predict, thread_count=1),
        ),
        "xgboost.ubj": ("XGBoost", xgboost.Booster(model_file="x1-xgboost.ubj").inplace_predict),
        "lightgbm.txt": ("LightGBM", lightgbm.Booster(model_file="x1-lightgbm.txt").predict),
        "forest.onnx": ("ONNX Runtime", by_runtime("x1-forest.onnx")),
        "wide.onnx": ("ONNX Runtime", by_runtime("x1-wide.onnx")),
    }
    rows = given.samples.train.inputs.astype("f4")
    for name, (peer, predict) in peers.items():
        command = f"predict x1-{name} {given.file('rows.csv')}"
        ours, theirs = partial(acasxu.load(f"x1-{name}").predict, rows), partial(predict, rows)
        yield Case(f"Predict with `{name}`", f"{len(rows):,} rows", command, ours, peer, theirs)

    singles = np.split(rows[: 100 * given.scale], 100 * given.scale)
    model, (peer, predict) = acasxu.load("x1-xgboost.ubj"), peers["xgboost.ubj"]
    yield Case(
        "Predict one row at a time",
        f"{len(singles)} calls",
        python=lambda: list(map(model.predict, singles)),
        peer_name=peer,
        peer=lambda: list(map(predict, singles)),
    )


def stage(name: str, count: int, settings: dict[str, object]) -> tuple[str, Work]:
    """One stage of the study, as a command and as a call."""
    flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    command = f"{name} --region {REGION} --samples {count} --force --out study {' '.join(flags)}"
    keywords: dict[str, Any] = {"region": REGION, "samples": count, "set": settings, "force": True}
    if name != "run":
        keywords["stage"] = name
    return command, partial(acasxu.run, out="study-by-python", **keywords)


def sampling(given: Inputs) -> Iterator[Case]:
    count = 5 * given.rows
    size = f"{count:,} rows"
    yield Case("Sample", size, stage("sample", count, {})[0], partial(acasxu.sample, REGION, count))

    def by_pyarrow(write: Callable[[Any, str], None]) -> None:
        samples = acasxu.sample(REGION, count)
        columns = [*samples.inputs.T.astype("f4"), *samples.costs.T.astype("f4")]
        names = [*acasxu.INPUTS, *acasxu.ADVISORIES, "advisory"]
        write(pyarrow.table([*columns, samples.advisories], names), "by-pyarrow")

    for form, write in ("parquet", pyarrow.parquet.write_table), ("csv", pyarrow.csv.write_csv):
        ours, theirs = stage("sample", count, {"sample.write": form}), partial(by_pyarrow, write)
        yield Case(f"Sample, and write `.{form}`", size, *ours, "Our samples, by pyarrow", theirs)


def training(given: Inputs) -> Iterator[Case]:
    forest = RandomForestClassifier(5, max_depth=12, max_samples=0.1, max_features=None)
    learners: list[tuple[str, dict[str, Any], str, Any]] = [
        ("oblivious trees", {"trees": 5}, "CatBoost", new_catboost(5)),
        ("free-form trees", {"trees": 10, "leaves": 127}, "LightGBM", new_lightgbm(10)),
        (
            "one tree",
            {"learner": "decision-tree"},
            "scikit-learn",
            DecisionTreeClassifier(max_depth=12, min_samples_leaf=5),
        ),
        ("a forest", {"learner": "random-forest", "trees": 5}, "scikit-learn", forest),
        ("a network", {"learner": "network", "steps": given.rows // 200}, "", None),
    ]
    rows = given.samples.train.inputs, given.samples.train.advisories
    for number, (what, settings, peer, fitter) in enumerate(learners):
        keys = {"learner": "boosted", **settings}
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        config = Path(given.file(f"learner-{number}.toml"))
        config.write_text("\n".join(["[model.own]", *lines]))
        command = f"{stage('train', 2 * given.rows, {})[0]} --config {config}"
        ours = partial(acasxu.train, given.samples, **settings)
        theirs = partial(fitter.fit, *rows) if peer else None
        yield Case(f"Train {what}", f"{given.rows:,} rows", command, ours, peer, theirs)


def proving(given: Inputs) -> Iterator[Case]:
    sizes = dict.fromkeys(["trees.acasxu", "costs.acasxu"], f"{given.trees} trees")
    for name, size in {**sizes, "narrow.onnx": "3 layers of 10"}.items():
        path = given.file(name)
        repaired, proofs = f"repaired-{path}", f"proofs-{path}"
        calls: dict[str, tuple[str, Work]] = {
            "Verify": (f"verify {path}", partial(acasxu.verify, path)),
            "Measure violations of": (
                f"verify {path} -p phi2 --violations",
                partial(acasxu.violations, path, "phi2"),
            ),
            "Range of": (
                f"range {path} COC-SL -p phi3",
                partial(acasxu.output_range, path, "COC - SL", property="phi3"),
            ),
        }
        if name in sizes:
            calls["Repair"] = f"repair {path} -o {repaired}", partial(acasxu.repair, path)
        for work, (command, call) in calls.items():
            yield Case(f"{work} `{name}`", size, command, call)
        command = f"verify {repaired if name in sizes else path} --proof {proofs}"
        yield Case(f"Write proofs of `{name}`", size, command)
        yield Case("Check them", size, f"acasxu-check {proofs}")

    rows, model = given.file("some.csv"), "x1-trees.acasxu"
    for work, radius in ("Robustness", False), ("Robustness, with radii", True):
        limit = len(given.some) // (20 if radius else 1)
        command = f"robustness {model} {rows} --epsilon {NOISE} --limit {limit}"
        call = partial(acasxu.robustness, model, rows, epsilon=NOISE, limit=limit, radius=radius)
        yield Case(work, f"{limit:,} rows", command + " --radius" * radius, call)


def flying(given: Inputs) -> Iterator[Case]:
    count = given.rows // 20
    flights: dict[str, dict[str, Any]] = {
        "Fly the networks": {},
        "Fly with a guard": {"guard": 1000},
        "Fly in all 45 regions": {"encounters": "vertical"},
    }
    for work, keys in flights.items():
        flags = " ".join(f"--{key} {value}" for key, value in keys.items())
        command = f"simulate network --count {count} {flags}"
        call = partial(acasxu.simulate, "network", count=count, **keys)
        yield Case(work, f"{count:,} encounters", command, call)
    command = f"simulate network --search --count {count}"
    search = partial(acasxu.search, "network", count=count)
    yield Case("Search for collisions", f"{count:,} encounters", command, search)
    # A proof that holds takes seconds for each square of speeds. These speeds have a collision.
    fastest = 100 + 10 * given.scale
    command = f"reach network --v-own 100,{fastest} --v-int 1200"
    proof = partial(acasxu.reach, "network", v_own=(100, fastest), v_int=1200)
    yield Case("Refute in closed loop", "10 ft/s of speeds", command, proof)


def the_rest(given: Inputs) -> Iterator[Case]:
    path, size = given.file("trees.acasxu"), f"{given.trees} trees"
    yield Case("Inspect", size, f"inspect {path}", partial(acasxu.inspect, path))
    for form in "onnx", "vote", "c":
        command = f"convert {path} --to {form} -o converted.{form}"
        call = partial(acasxu.convert, path, f"converted.{form}", to=form)
        yield Case(f"Convert to `{form}`", size, command, call)
    yield Case("Export SMT-LIB", size, f"property phi3 --to smtlib --model {path} -o query.smt2")

    model, count = "x1-trees.acasxu", 5 * given.rows
    command, call = f"evaluate {model} --samples {count}", partial(acasxu.evaluate, model, count)
    yield Case("Evaluate", f"{count:,} rows", command, call)
    side = round(300 * given.scale**0.5)
    for form in "png", "svg", "pdf":
        command = f"plot {model} --resolution {side},{side} -o map.{form}"
        draw = partial(acasxu.plot, model, resolution=(side, side), output=f"map.{form}")
        yield Case(f"Draw a map as `.{form}`", f"{side} by {side} cells", command, draw)
    yield Case("Run the study", f"{count:,} rows", *stage("run", count, {"model.paper.trees": 20}))
    command = f"sweep --vary seed=1..{2 * given.scale} --region {REGION} --samples 10000 --force"
    yield Case("Sweep", "2 seeds", f"{command} --set model.paper.trees=5 --out {given.prefix}")


def main() -> None:
    warnings.simplefilter("ignore")
    rows, trees = (4_000, 4) if sys.argv[1] == "1" else (20_000, 20)
    found = []
    for scale in SCALES:
        given = Inputs(scale, scale * rows, scale * trees)
        groups = loading, predicting, sampling, training, proving, flying, the_rest
        found.append([case.timed() for group in groups for case in group(given)])
    print(json.dumps(found))


if __name__ == "__main__":
    main()
