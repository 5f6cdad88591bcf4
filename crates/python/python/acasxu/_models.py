"""Models: loading, asking and saving them."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _fitted, _native, _policies
from ._arrays import ADVISORIES, Floats, Integers
from ._errors import UnsupportedError, warn
from ._keywords import Location, Opening, split
from ._records import Record, Table

Format: TypeAlias = Literal["native", "vote", "silva", "onnx", "nnet", "c"]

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
        self._in_single: _native.Model | None = None
        vars(self).update(native.facts())

    def predict(self, inputs: ArrayLike) -> Floats:
        """The costs, of shape (n, 5), or (5,) for one flat row. An absent advisory costs `inf`."""
        rows, native = _arrays.inputs(inputs), self._native
        if self._in_single and is_single(inputs):
            native = self._in_single
        if len(rows) <= ROWS_AT_ONCE:
            costs = np.frombuffer(native.predict(rows))
        else:
            costs = np.empty(len(rows) * len(ADVISORIES))
            for start in range(0, len(rows), ROWS_AT_ONCE):
                found = np.frombuffer(native.predict(rows[start : start + ROWS_AT_ONCE]))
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
        placed = Model(_native.load(self._native, {"region": region}))
        placed._in_single = self._in_single and _native.load(self._in_single, {"region": region})
        return placed

    def save(
        self,
        path: Location,
        *,
        to: Format | None = None,
        highest_wins: bool = False,
    ) -> None:
        """Writes it, in the format that the name gives unless `to` names one.

        It warns of whatever the format cannot hold.
        """
        convert(self, path, to=to, highest_wins=highest_wins)

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        return unpickled, (self._native.native_file(), self.name, self.notes)

    def __repr__(self) -> str:
        size = f"{self.trees} trees" if self.trees is not None else self.kind
        size += f" of {self.parameters:,} parameters" if self.parameters else ""
        region = f", region {self.region}" if self.region else ""
        return f"<Model {self.name}: {size}{region}{', demo (not ACAS Xu)' * self.demo}>"


def is_single(inputs: Any) -> bool:
    """Whether scikit-learn would scale these rows in single precision."""
    types = getattr(inputs, "dtypes", None) if hasattr(inputs, "columns") else None
    types = [getattr(inputs, "dtype", float)] if types is None else types
    return all(each == np.float32 for each in types)


def unpickled(file: bytes, name: str, notes: list[str]) -> Model:
    return Model(_native.load(_fitted.Parts(file, notes=notes).read(name), {}))


def load(model: Any, **opening: Unpack[Opening]) -> Model:
    """Reads a model's file, a fitted model, or one `region` of a policy.

    A fitted model is one of XGBoost, LightGBM, CatBoost or scikit-learn (pipelines too), an ONNX
    `ModelProto`, or a PyTorch module of dense layers. Each assumption is an `AssumptionWarning`.
    """
    if isinstance(model, Model) and set(opening) <= {"region"}:
        return model.in_region(opening.get("region"))
    keys = only_opening(opening)
    loaded = Model(_native.load(_policies.given(model, keys), keys))
    if loaded.kind == "function" and not loaded.demo:
        raise UnsupportedError("a function needs no loading", "give it wherever a model is wanted")
    if _fitted.scales_for_trees(model):
        in_single = _fitted.read(model, keys.get("all_trees", False), in_single=True)
        loaded._in_single = _native.load(in_single, keys)
    warn([] if isinstance(model, Model) else loaded.notes)
    return loaded


def only_opening(keywords: Opening) -> dict[str, Any]:
    """All of `keywords`, so that one that does not open a model is refused."""
    opening, rest = split(keywords)
    return {**opening, **rest}


class Inspection(Record):
    """What a model's file holds, and how it is read."""

    model: str
    region: str | None
    trees: int | None
    parameters: int | None
    file: dict[str, str]
    reading: dict[str, str]
    notes: list[str]

    _shown = ("model", "region", "trees", "parameters", "bytes")


def inspect(model: Any, **opening: Unpack[Opening]) -> Table[Inspection]:
    """Describes a model, or each model of a policy."""
    keys = only_opening(opening)
    return Table(map(Inspection, _native.inspect(_policies.given(model, keys), keys)))


class Converted(Record):
    """A file that was written."""

    region: str | None
    file: str
    exact: bool
    """Whether it is proved to be the same function. If not, verdicts do not carry over."""
    lost: list[str]
    memory: int | None
    """For C, the bytes that its tables take once it is compiled."""

    _shown = ("region", "file", "exact")


def convert(
    model: Any,
    output: Location,
    *,
    to: Format | None = None,
    raw: bool = False,
    highest_wins: bool = False,
    guard: float | str | None = None,
    **opening: Unpack[Opening],
) -> Table[Converted]:
    """Writes a model to a file, or each model of a policy to a folder. One C file holds a policy.

    It warns of whatever the format cannot hold.
    """
    keys, request = split(
        opening, output=output, to=to, raw=raw, highest_wins=highest_wins, guard=guard
    )
    files, notes = _native.convert(_policies.given(model, keys), keys, request)
    notes = [note.removeprefix(f"{output}: ") for note in notes]
    lost = (cause for each in files for cause in each["lost"])
    warn([*dict.fromkeys(f"verdicts do not carry over to the file: {c}" for c in lost), *notes])
    return Table(map(Converted, files))


def oracle(region: str, *, networks: Location | None = None, demo: bool = False) -> Model:
    """ACAS Xu's network for `region`, such as "3_3".

    It is read from `networks`, or else `$ACASXU_NETWORKS` or `./networks`, which `acasxu fetch`
    fills. With `demo` it is a small built-in policy that needs no files, and is not ACAS Xu.
    """
    return Model(
        _native.Model.oracle(region, split({"networks": networks})[0].get("networks"), demo)
    )
