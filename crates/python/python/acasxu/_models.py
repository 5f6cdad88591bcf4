"""Models: loading, asking and saving them."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _environment, _fitted, _native
from ._arrays import ADVISORIES, Floats, Integers
from ._errors import warn
from ._keywords import Location, Reading, encoded, networks_folder

ROWS_AT_ONCE = 1 << 16
"""So many rows and their costs stay in the cache while they are handed over."""


class Model:
    """Five inputs in physical units to five costs. `load`, `oracle` and `train` make one."""

    name: str
    kind: Literal["ensemble", "network", "function"]
    outputs: Literal["costs", "scores"]
    """Scores are negated class scores, of which only the order means anything."""
    trees: int | None
    parameters: int | None
    region: str | None
    demo: bool
    """Whether it stands for the demo policy, which is not ACAS Xu."""
    notes: list[str]
    """What was assumed in reading it."""

    def __init__(self, native: _native.Model) -> None:
        self._native = native
        vars(self).update(json.loads(native.facts()))

    def predict(self, inputs: ArrayLike) -> Floats:
        """The costs, of shape (n, 5), or (5,) for one flat row. An absent advisory costs `inf`."""
        rows = _arrays.inputs(inputs)
        if len(rows) <= ROWS_AT_ONCE:
            costs = np.frombuffer(self._native.predict(rows))
        else:
            costs = np.empty(len(rows) * len(ADVISORIES))
            for start in range(0, len(rows), ROWS_AT_ONCE):
                found = np.frombuffer(self._native.predict(rows[start : start + ROWS_AT_ONCE]))
                costs[start * len(ADVISORIES) :][: len(found)] = found
        return costs if np.ndim(inputs) == 1 else costs.reshape(-1, len(ADVISORIES))

    def advise(self, inputs: ArrayLike) -> Integers:
        """For each row, the position in `ADVISORIES` of the lowest cost; of several, the first."""
        advisories: Integers = self.predict(inputs).argmin(axis=-1)
        return advisories

    def in_region(self, region: str | None) -> "Model":
        """The same model for use in `region`, which picks its properties and its oracle.

        A model of all regions is given its `previous` and `tau`, and needs this before `predict`.
        """
        if region is None or region == self.region:
            return self
        placed = Model(self._native.in_region(region))
        warn(placed.notes[len(self.notes) :])
        return placed

    def save(
        self,
        path: Location,
        *,
        to: Literal["native", "vote", "silva", "onnx"] | None = None,
        highest_wins: bool = False,
    ) -> None:
        """Writes an ensemble, in the format that the name gives unless `to` names one.

        It warns of whatever the format cannot hold.
        """
        warn(self._native.save(path, encoded({"to": to, "highest_wins": highest_wins})))

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.acasxu"
            self._native.save(path, encoded({"highest_wins": False}))
            return unpickled, (path.read_bytes(), self.name, self.notes)

    def __repr__(self) -> str:
        size = f"{self.trees} trees" if self.trees is not None else self.kind
        size += f" of {self.parameters:,} parameters" if self.parameters else ""
        region = f", region {self.region}" if self.region else ""
        return f"<Model {self.name}: {size}{region}{', demo (not ACAS Xu)' * self.demo}>"


def unpickled(file: bytes, name: str, notes: list[str]) -> Model:
    return Model(_fitted.Parts(file, notes=notes).read("{}").load(name))


def load(model: Any, *, region: str | None = None, **reading: Unpack[Reading]) -> Model:
    """Reads a model's file, or a fitted model.

    That is one of XGBoost, LightGBM, CatBoost or scikit-learn (pipelines too), an ONNX
    `ModelProto`, or a PyTorch module of dense layers. Each assumption is an `AssumptionWarning`.
    """
    if isinstance(model, Model) and not reading:
        return model.in_region(region)
    name = os.fspath(model) if is_path(model) else type(model).__name__
    loaded = Model(source(model, reading).load(name))
    warn(loaded.notes)
    return loaded.in_region(region)


def is_path(model: object) -> bool:
    return isinstance(model, str | os.PathLike)


def source(model: Any, reading: Reading) -> _native.Source:
    _environment.prepare()
    if is_path(model):
        return _native.Source.of_file(model, encoded(reading))
    return _fitted.read(model, encoded(reading))


def oracle(region: str, *, networks: Location | None = None, demo: bool = False) -> Model:
    """ACAS Xu's network for `region`, such as "3_3".

    It is read from `networks`, or else `$ACASXU_NETWORKS` or `./networks`, which `acasxu fetch`
    fills. With `demo` it is a small built-in policy that needs no files, and is not ACAS Xu.
    """
    return Model(_native.Model.oracle(region, networks_folder(networks) or "networks", demo))
