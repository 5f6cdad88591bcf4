"""Keyword arguments on their way to the native module, which checks them."""

import json
import math
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from ._errors import InvalidError

Location: TypeAlias = str | os.PathLike[str]
Quantity: TypeAlias = float | str
"""A number in feet, radians or feet a second, or text with a unit, such as "90deg"."""
Side: TypeAlias = Quantity | Sequence[Quantity | None]
"""One value, or the lowest and the highest. None leaves an end at that of the domain."""


class Reading(TypedDict, total=False):
    """What to state about a model where it is silent or wrong, as in `docs/models.md`."""

    input_order: Sequence[str]
    advisory_order: Sequence[str]
    normalised_inputs: bool
    normalised_costs: bool
    outputs: Literal["costs", "scores", "negated-scores"]
    all_trees: bool


class Budget(TypedDict, total=False):
    """How to search. `timeout` is in seconds: 60 unless nodes are counted, and may be infinite."""

    timeout: float
    node_budget: int
    engine: Literal["fast", "vote"]
    seed: int
    tree_order: Literal["stored", "spread"]


def encoded(keywords: Mapping[str, object]) -> str:
    """The JSON of those that are not None."""
    given = {key: value for key, value in keywords.items() if value is not None}
    if given.get("timeout") == math.inf:
        given["timeout"] = sys.float_info.max
    try:
        return ENCODER.encode(given)
    except (TypeError, ValueError) as error:
        raise InvalidError(f"an argument cannot be used: {error}", "give finite numbers") from None


def plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it is a {type(value).__name__}")


ENCODER = json.JSONEncoder(default=plain, allow_nan=False)


def whole(number: float) -> float:
    """An integer if it has no fraction, so that a count may be written as 1e6."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def pairs(values: str | Mapping[str, Quantity]) -> str:
    """Values by name as the command line takes them: `rho=50ft,theta=1deg`."""
    return values if isinstance(values, str) else ",".join(f"{k}={v}" for k, v in values.items())


def networks_folder(given: Location | None) -> Location | None:
    return given or os.environ.get("ACASXU_NETWORKS") or None
