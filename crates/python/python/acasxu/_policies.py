"""What may stand for a model in each region, in flights and in maps."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _arrays, _environment, _fitted, _native
from ._arrays import ADVISORIES, INPUTS, Floats
from ._errors import InvalidError
from ._models import Model, is_path, load

Native: TypeAlias = tuple[str | None, "_native._Policy"]


def natives(policies: Sequence[Any], labels: Sequence[str] | None) -> list[Native]:
    _environment.prepare()
    names = [labels] if isinstance(labels, str) else list(labels or [])
    if len(names) > len(policies):
        raise InvalidError("there are more labels than models", "give one label for each")
    found = [native(policy) for policy in policies]
    return [(names[at] if at < len(names) else own, each) for at, (own, each) in enumerate(found)]


def native(policy: Any) -> Native:
    if is_path(policy) and not os.path.isfile(policy):
        return None, os.fspath(policy)
    if isinstance(policy, Mapping):
        return None, [(region, load(model)._native) for region, model in policy.items()]
    if callable(policy) and not isinstance(policy, Model) and not _fitted.is_known(policy):
        return getattr(policy, "__name__", type(policy).__name__), on_batches(policy)
    return None, load(policy)._native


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
