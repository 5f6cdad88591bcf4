"""What can be proved of a model: verdicts, violations and ranges."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, Unpack, overload

import numpy as np

from . import _native, _policies, _properties
from ._arrays import INPUTS, Floats
from ._errors import InvalidError, warn
from ._keywords import Budget, Location, Side, Units, split
from ._models import load
from ._properties import Named, Property
from ._records import Record, Table


def costs(values: list[float | None]) -> Floats:
    return np.array([np.inf if value is None else value for value in values])


def ends(values: list[Any]) -> tuple[float, float]:
    return float(values[0]), float(values[1])


class Witness(Record):
    """An input at which the model was seen to violate the property."""

    input: Floats
    output: Floats
    tie: bool
    oracle_violates: bool | None = None
    """Whether the region's network does so there too, if it is at hand."""

    _types: ClassVar = {"input": np.array, "output": costs}


class Verdict(Record):
    """The answer on one property. It is true only if the property holds."""

    model: str
    region: str | None
    property: str
    verdict: Literal["holds", "violated", "unknown"]
    vacuous: bool
    """Whether it holds only because the model cannot express a violation."""
    reason: str | None
    """Why it is vacuous or unknown."""
    witness: Witness | None
    seconds: float
    nodes: int
    proved_share: float | None = None
    notes: list[str]
    """What was assumed in reading the model."""

    vnncomp: str | None = None
    """The answer in VNN-COMP's format, if that was asked for."""

    _shown = ("model", "region", "property", "verdict", "vacuous", "seconds")
    _types: ClassVar = {"witness": Witness}

    def __init__(self, fields: Mapping[str, Any], text: str | None = None) -> None:
        self.notes, self._text = [], text
        super().__init__(fields)

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    def __repr__(self) -> str:
        assumed = [f"  assumed  {note}" for note in self.notes]
        return "\n".join([self._text or super().__repr__(), *assumed])


class Verdicts(Table[Verdict]):
    """The answers on several properties. It is true only if there are some, and all hold."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)


class Choosing(Budget, total=False):
    """The folder in which properties are found by name, and the units of VNN-LIB files."""

    properties: Location
    vnnlib_units: Units


class Verifying(Choosing, total=False):
    """The other flags of `acasxu verify`."""

    oracle: Any
    raw: bool
    proof: Location
    violations: bool
    boxes: Location
    vnncomp: bool
    stats: bool


@overload
def verify(model: Any, property: Named, **flags: Unpack[Verifying]) -> Verdict: ...
@overload
def verify(
    model: Any,
    property: list[Property] | list[str] | tuple[Named, ...] | None = None,
    **flags: Unpack[Verifying],
) -> Verdicts: ...
def verify(
    model: Any, property: Named | Iterable[Named] | None = None, **flags: Unpack[Verifying]
) -> Verdict | Verdicts:
    """Proves or refutes one property, a list of them, or all that apply in the model's region.

    One property of one model gives a `Verdict`. Otherwise it is a table, which for a whole policy
    has each region's verdicts. The budget is for each property. A witness is tried on the `oracle`
    too, which is the region's network if that is at hand.

    For a VNN-LIB 2.0 file that declares several networks, `model` is a dict by their names, such as
    `{"f": old, "g": new}`. A witness then lists one network after another.
    """
    if isinstance(property, list | tuple) and not property:
        return Verdicts([])
    oracle, stats = _policies.oracle(flags.pop("oracle", None)), flags.pop("stats", False)
    opening, request = split(flags)
    given, asked = _policies.given(model, opening), _properties.natives(property)
    (found, is_per_region, notes), answer = _native.verify(
        given, oracle, asked, opening, request, stats
    )
    warn(notes)
    verdicts = [Verdict(record, text) for record, text in found]
    verdicts[0].vnncomp = answer
    is_one = isinstance(property, Property | str | os.PathLike) and len(verdicts) == 1
    if is_one and not is_per_region:
        return verdicts[0]
    assumed = dict.fromkeys(f"assumed: {note}" for each in verdicts for note in each.notes)
    return Verdicts(verdicts, assumed)


class Violations(Record):
    """Where a property is violated, and how badly."""

    boxes: Floats
    """Disjoint boxes in which every input violates it, of shape (n, 5, 2)."""
    complete: bool
    """Whether they hold all such inputs."""
    share: tuple[float, float]
    """Bounds on the violating share of the property's boxes."""
    estimate: dict[str, Any] | None
    """If those are far apart, the `share` among random `samples`, with its 95% `interval`."""
    worst_margin: tuple[float, float]
    """Bounds on how far the outputs go past the requirement at worst."""
    worst_input: Floats

    _shown = ("count", "complete", "share", "worst_margin")
    _types: ClassVar = {"share": ends, "worst_margin": ends, "worst_input": np.array}

    def sample(self, count: int, *, margin: float = 0.0, seed: int = 1) -> Floats:
        """`count` counterexamples, of shape (count, 5), or none if there is no box.

        Each box is as likely as another. `margin` widens them by that share of each input's domain,
        so that a learner also sees their surroundings.
        """
        if not len(self.boxes):
            return np.empty((0, len(INPUTS)))
        random = np.random.default_rng(seed)
        chosen = self.boxes[random.integers(len(self.boxes), size=count)]
        least, most = np.array(_native.domain()).T
        reach = margin * (most - least)
        low = np.minimum(chosen[..., 0], np.maximum(chosen[..., 0] - reach, least))
        high = np.maximum(chosen[..., 1], np.minimum(chosen[..., 1] + reach, most))
        drawn: Floats = np.clip(random.uniform(low, high), low, high)
        return drawn


def violations(model: Any, property: Named, **budget: Unpack[Budget]) -> Violations:
    """Lists the inputs at which `model` violates `property`, as boxes."""
    opening, search = split(budget)
    asked = _properties.one(property)._native
    sides, figures = _native.violations(load(model, **opening)._native, asked, search)
    boxes = np.frombuffer(sides).reshape(-1, len(INPUTS), 2)
    names = ("complete", "share", "estimate", "worst_margin", "worst_input")
    fields = zip(names, figures, strict=True)
    return Violations({**dict(fields), "boxes": boxes, "count": len(boxes)})


class Range(Record):
    """The range of a sum of outputs over one box."""

    output: str
    box: Floats
    bounds: tuple[float, float]
    """It is proved to lie within these."""
    reached: tuple[float, float]
    """The values at `lowest_at` and `highest_at`."""
    exact: bool
    finished: bool
    """Whether the budget sufficed."""
    lowest_at: Floats
    highest_at: Floats

    _shown = ("output", "bounds", "reached", "exact")
    _types: ClassVar = {
        "box": np.array,
        "bounds": tuple,
        "reached": tuple,
        "lowest_at": np.array,
        "highest_at": np.array,
    }


def output_range(
    model: Any,
    *sums: str,
    box: Mapping[str, Side] | None = None,
    property: Named | None = None,
    **flags: Unpack[Choosing],
) -> Table[Range]:
    """Proves the range of each of `sums`, such as "COC - SR", or else of each advisory's cost.

    The box is the domain, or each of the boxes of `property`, with the sides in `box` put in.
    """
    sides = [f"{name}={written(side)}" for name, side in (box or {}).items()]
    opening, request = split(flags, sums=sums, sides=sides)
    start = None if property is None else _properties.native(property)
    found, notes = _native.ranges(_policies.given(model, opening), start, opening, request)
    warn(notes)
    return Table(map(Range, found))


def written(side: Side) -> str:
    """A side as `range --box` takes it."""
    given = np.atleast_1d(np.asarray(side, object))
    if given.shape not in ((1,), (2,)):
        raise InvalidError(f"{side} is not a side of a box", "give one value, or (low, high)")
    return "..".join("" if end is None else str(end) for end in given)
