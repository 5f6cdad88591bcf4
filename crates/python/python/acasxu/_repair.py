"""Patching trees, or training a network further, until they provably meet their properties."""

from collections.abc import Iterable
from typing import Any, ClassVar, Unpack

from . import _native, _policies, _properties
from ._errors import warn
from ._keywords import Budget, Location, Units, split
from ._models import Model
from ._properties import Named
from ._records import Record
from ._verdicts import Verdict, Verdicts


class Changes(Record):
    """How a repaired model differs from its original."""

    added_trees: int
    training_rounds: int
    """For how many rounds a network was trained further."""
    added_advisories: list[str]
    changed_share: tuple[float, float]
    """Bounds on the share of the domain where the advisory is another.

    For trees they are proved, and for a network a 95% interval.
    """
    changed_estimate: dict[str, Any] | None
    """If proved bounds are far apart, the `share` among random `samples`, with its `interval`."""
    changed_share_by_property: dict[str, list[float]]
    changed_estimate_by_property: dict[str, dict[str, Any]]
    overrides_oracle: list[dict[str, Any]] | None
    """The properties that the network itself violates where they were repaired, if it is known."""

    _shown = ("added_trees", "training_rounds", "changed_share")
    _types: ClassVar = {"changed_share": tuple}


class Repaired(Model):
    """A model that meets its properties. Trees differ from their original only where it did not."""

    changes: Changes
    verdicts: Verdicts
    """The verdicts on it, as it reads back from its file."""


def repair(
    model: Any,
    properties: Named | Iterable[Named] | None = None,
    *,
    property: Named | Iterable[Named] | None = None,
    output: Location | None = None,
    oracle: Any = None,
    vnnlib_units: Units | None = None,
    **budget: Unpack[Budget],
) -> Any:
    """Repairs trees or a network for `properties`, or else for all that apply in its region.

    It returns a `Repaired`, or for a whole policy a dict of them by region. `output` is a file to
    write, or for a policy a folder. `property` is the command's name for `properties`.
    """
    opening, request = split(budget, output=output, vnnlib_units=vnnlib_units)
    asked = _properties.natives(properties) + _properties.natives(property)
    given, teacher = _policies.given(model, opening), _policies.oracle(oracle)
    found, is_per_region, notes = _native.repair(given, teacher, asked, opening, request)
    warn(notes)
    models = [repaired(native, record) for native, record in found]
    return {each.region: each for each in models} if is_per_region else models[0]


def repaired(native: _native.Model, record: dict[str, Any]) -> Repaired:
    model = Repaired(native)
    model.verdicts = Verdicts(map(Verdict, record.pop("verdicts")))
    model.changes = Changes({k: v for k, v in record.items() if k not in ("region", "file")})
    warn(
        f"the repair overrides the oracle, which itself violates {each['property']} at "
        f"{each['violating']} of {each['tried']} repaired inputs tried"
        for each in model.changes.overrides_oracle or []
    )
    return model
