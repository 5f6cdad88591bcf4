"""Whether a classifier keeps its answer around each of many samples."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native, _policies
from ._arrays import Floats
from ._errors import InvalidError, warn
from ._keywords import Budget, Location, Quantity, Reading, joined, split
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
    _types: ClassVar = {"witness": np.array, "radius": tuple}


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
    inputs: ArrayLike | Location,
    labels: Iterable[object] | Location | None = None,
    *,
    epsilon: Quantity | Sequence[Quantity] | Mapping[str, Quantity] | None = None,
    clip: tuple[float, float] | str | None = None,
    radius: bool = False,
    ties_stable: bool = False,
    ties_unstable: bool | None = None,
    label_column: Literal["first", "last"] | None = None,
    limit: int | None = None,
    rows: Location | None = None,
    reading: Reading | None = None,
    **budget: Unpack[Budget],
) -> Robustness:
    """Counts the samples for which `model` keeps its answer within plus or minus `epsilon`.

    A file or a fitted model may have any inputs and classes. The samples and their `labels` are
    arrays, or files. `epsilon` is one number, one for each input, or some by name, and `clip` is a
    range or "domain". Without labels, every answer counts as right. `rows` is a CSV file to write.
    A tie with another class is a change, unless `ties_stable` asks to count as VoTE does.
    `ties_unstable` is its opposite.
    """
    if ties_stable and ties_unstable:
        raise InvalidError("ties cannot be both stable and unstable", "leave out `ties_unstable`")
    if epsilon is None and not radius:
        raise InvalidError("there is no largest change", "give `epsilon`, or ask for the `radius`")
    opening, request = split(
        {**(reading or {}), **budget},
        epsilon=joined(epsilon),
        clip=joined(clip),
        radius=radius,
        ties_stable=ties_stable or ties_unstable is False,
        label_column=label_column,
        limit=limit,
        rows=rows,
    )
    classifier = _native.Classifier(_policies.given(model, opening), opening)
    if isinstance(inputs, str | os.PathLike):
        samples, request = None, {**request, **split({"data": inputs, "labels": labels})[1]}
    else:
        values, truths = in_memory(classifier, inputs, labels)
        samples = values[:limit], truths[:limit]
    counts, found, notes = classifier.robustness(samples, request)
    warn(notes)
    result = Robustness(counts)
    result.rows = Table(map(Stability, found))
    return result


def in_memory(classifier: _native.Classifier, inputs: Any, labels: Any) -> tuple[Floats, list[str]]:
    rows = _arrays.matched(inputs, classifier.inputs())
    if not np.isfinite(rows).all():
        raise InvalidError("the inputs are not all finite", "leave out rows with NaN or infinity")
    truths = [] if labels is None else [str(label) for label in labels]
    if labels is not None and len(truths) != len(rows):
        raise InvalidError(
            f"there are {len(truths)} labels for {len(rows)} rows", "give one for each row"
        )
    return rows, truths
