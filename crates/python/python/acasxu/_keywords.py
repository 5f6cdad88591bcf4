"""Keyword arguments on their way to the native module, which checks them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from . import _environment

Location: TypeAlias = str | os.PathLike[str]
Quantity: TypeAlias = float | str
"""A number in feet, radians or feet a second, or text with a unit, such as "90deg"."""
Side: TypeAlias = Quantity | Sequence[Quantity | None]
"""One value, or the lowest and the highest. None leaves an end at that of the domain."""
Units: TypeAlias = Literal["normalised", "physical"]


class Reading(TypedDict, total=False):
    """What to state about a model where it is silent or wrong, as in `docs/models.md`."""

    input_order: Sequence[str]
    input_units: Sequence[str]
    advisory_order: Sequence[str]
    normalised_inputs: bool
    normalised_costs: bool
    outputs: Literal["costs", "scores", "negated-scores"]
    all_trees: bool


class Finding(Reading, total=False):
    """Where the models that have names are: the networks' folder, and a run's config or output."""

    networks: Location | None
    config: Location | None
    out: Location | None


class Opening(Finding, total=False):
    """The same, and which of a policy's regions to work on."""

    region: str | None
    regions: str | Sequence[str] | None


class Page(TypedDict, total=False):
    """How a picture is fitted to a page."""

    width: str
    title: str | bool
    subtitle: str | bool
    legend: bool
    no_title: bool
    no_subtitle: bool
    no_legend: bool


class Budget(Opening, total=False):
    """How to search. `timeout` is in seconds, or such as "2min". It is 60 unless nodes are counted,
    and may be infinite."""

    timeout: float | str
    node_budget: float
    engine: Literal["fast", "vote"]
    seed: int
    tree_order: Literal["stored", "spread"]


def plain(value: Any) -> Any:
    """`value` in Python's own types, and without the keys that are None."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def take(keywords: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Removes those of `names` from `keywords`, and returns them."""
    return {name: keywords.pop(name) for name in names if name in keywords}


def split(keywords: Mapping[str, object], **more: object) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that open a model, and the rest with `more`, which fill a request."""
    _environment.prepare()
    request = plain({**keywords, **more})
    opening = take(request, Opening.__annotations__)
    if folder := os.environ.get("ACASXU_NETWORKS"):
        opening.setdefault("networks", folder)
    return opening, request


def page(keywords: dict[str, Any]) -> dict[str, Any]:
    """Removes the keywords that fit a picture to a page, and returns them as keys of a map."""
    parts = ("title", "subtitle", "legend")
    left_out = {part: False for part in parts if keywords.pop(f"no_{part}", False)}
    return {**take(keywords, ("width", *parts)), **left_out}


def listed(values: Any) -> list[Any]:
    """A list, for a keyword that takes one text or path as well as several."""
    if values is None:
        return []
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def joined(values: object) -> str | None:
    """Values as the command line takes them: `100,300`, or by name, `rho=50ft,theta=1deg`."""
    if isinstance(values, Mapping):
        return ",".join(f"{name}={value}" for name, value in values.items())
    each = np.atleast_1d(np.asarray(plain(values), object))
    return None if values is None else ",".join(map(str, each))
