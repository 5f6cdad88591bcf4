"""Whether a classifier keeps its answer around each of many samples."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Floats
from ._errors import InvalidError, warn
from ._keywords import Budget, Quantity, Reading, encoded, pairs
from ._models import Model, source
from ._records import Record, Table


class Stability(Record):
    """What was found around one sample."""

    label: str | None
    answer: str
    outcome: Literal["robust", "fragile", "vulnerable", "broken", "unsolved"]
    radius: tuple[float, float] | None
    """Bounds on the smallest change that alters the answer, as a multiple of epsilon."""
    witness: Floats | None
    seconds: float

    _shown = ("label", "answer", "outcome", "radius")
    _types: ClassVar = {"witness": np.array}


class Robustness(Record):
    """Robust is right and stable, fragile is right and unstable, vulnerable is wrong and stable,
    and broken is wrong and unstable."""

    samples: int
    robust: int
    fragile: int
    vulnerable: int
    broken: int
    unsolved: int
    rows: Table[Stability]

    _shown = ("samples", "robust", "fragile", "vulnerable", "broken", "unsolved")


def robustness(
    model: Any,
    inputs: ArrayLike,
    labels: Iterable[object] | None = None,
    *,
    epsilon: Quantity | Sequence[Quantity] | Mapping[str, Quantity],
    clip: tuple[float, float] | Literal["domain"] | None = None,
    radius: bool = False,
    ties_unstable: bool = False,
    reading: Reading | None = None,
    **budget: Unpack[Budget],
) -> Robustness:
    """Counts the rows for which `model` keeps its answer within plus or minus `epsilon`.

    A file or a fitted model may have any inputs and classes, and `reading` has what `load` would
    take as keywords. `epsilon` is one number, one for each input, or some by name. Without
    `labels`, every answer counts as right.
    """
    if isinstance(model, Model):
        classifier = _native.Classifier.of_model(model._native)
    else:
        classifier = _native.Classifier.of_source(source(model, reading or {}))
    facts = json.loads(classifier.facts())
    warn(facts["notes"])
    rows = _arrays.inputs(inputs, (facts["names"], facts["inputs"]))
    if not np.isfinite(rows).all():
        raise InvalidError("the inputs are not all finite", "leave out rows with NaN or infinity")
    truths = [] if labels is None else [str(label) for label in labels]
    if labels is not None and len(truths) != len(rows):
        raise InvalidError(
            f"there are {len(truths)} labels for {len(rows)} rows", "give one for each row"
        )
    noise = {
        "epsilon": pairs(epsilon) if isinstance(epsilon, Mapping) else joined(epsilon),
        "clip": None if clip is None else joined(clip),
        "radius": radius,
        "ties_unstable": ties_unstable,
    }
    found = json.loads(classifier.robustness(rows, truths, encoded(noise), encoded(budget)))
    for row in found["rows"]:
        row["radius"] = row["radius"] and tuple(map(float, row["radius"]))
    counts = Robustness(found["counts"])
    counts.rows = Table(map(Stability, found["rows"]))
    return counts


def joined(values: object) -> str:
    return ",".join(map(str, np.atleast_1d(np.asarray(values, object))))
