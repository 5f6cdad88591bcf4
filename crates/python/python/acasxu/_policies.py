"""What may stand for a model, or for a model in each region."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _arrays, _fitted, _native
from ._arrays import ADVISORIES, INPUTS, Floats
from ._errors import InvalidError

OF_REGION = {"region", "previous", "tau"}
"""The parameters by which a function can tell the regions apart."""


def given(model: Any, opening: Mapping[str, Any], *, in_flight: bool = False) -> "_native._Given":
    """`model` as the native module takes it.

    A function that cannot tell the regions apart is one model, and `in_flight` it serves them all.
    """
    native = getattr(model, "_native", None)
    if isinstance(native, _native.Model):
        return native
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    if isinstance(model, Mapping):
        return [(region, given(each, opening)) for region, each in model.items()]
    if callable(model) and not _fitted.is_known(model):
        is_per_region = in_flight or bool(OF_REGION & set(inspect.signature(model).parameters))
        return getattr(model, "__name__", type(model).__name__), on_batches(model), is_per_region
    return _fitted.read(model, opening.get("all_trees", False))


def oracle(model: Any) -> "_native._Given | None":
    return None if model is None else given(model, {})


def on_batches(function: Callable[..., Any]) -> Callable[[str, int, int, bytearray], Floats]:
    """A user's function as the native module calls it."""
    wanted = inspect.signature(function).parameters

    def call(region: str, previous: int, tau: int, values: bytearray) -> Floats:
        rows = np.frombuffer(values).reshape(-1, len(INPUTS))
        offered = {"region": region, "previous": previous, "tau": tau}
        given = function(rows, **{key: value for key, value in offered.items() if key in wanted})
        return costs_of(_arrays.numbers(given, "policy's answers"), len(rows))

    return call


def costs_of(answers: Floats, rows: int) -> Floats:
    choices = np.arange(len(ADVISORIES))
    if answers.shape == (rows, len(choices)):
        return answers
    if answers.shape == (rows,) and np.isin(answers, choices).all():
        return np.where(answers[:, None] == choices, 0.0, 1.0)
    raise InvalidError(
        f"the policy's answers for {rows} rows, of shape {answers.shape}, are neither costs nor "
        "advisories",
        "return costs of shape (n, 5), or advisories from 0 to 4 of shape (n,)",
    )
