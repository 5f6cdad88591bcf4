"""Adding trees to a model until it provably meets its properties."""

import json
from collections.abc import Iterable
from typing import Any, ClassVar, Unpack

from . import _native, _properties
from ._errors import InvalidError, warn
from ._keywords import Budget, Location, encoded, networks_folder
from ._models import Model, load
from ._properties import Named
from ._records import Record


class Changes(Record):
    """How a repaired model differs from its original."""

    added_trees: int
    added_advisories: list[str]
    changed_share: tuple[float, float]
    """Bounds on the share of the domain where the advisory is another."""
    changed_share_by_property: dict[str, list[float]]
    overrides_oracle: list[dict[str, Any]] | None
    """The properties that the network itself violates where they were repaired, if it is known."""

    _shown = ("added_trees", "changed_share")
    _types: ClassVar = {"changed_share": tuple}


class Repaired(Model):
    """A model that meets its properties, and differs from its original only where that did not."""

    changes: Changes


def repair(
    model: Any,
    properties: Named | Iterable[Named] | None = None,
    *,
    region: str | None = None,
    networks: Location | None = None,
    **budget: Unpack[Budget],
) -> Repaired:
    """Repairs an ensemble for `properties`, or else for all that apply in its region."""
    loaded = load(model, region=region)
    if properties is None and loaded.region is None:
        raise InvalidError(
            "the model does not say which region it serves", "give `region`, or the properties"
        )
    chosen = [each._native for each in _properties.several(properties, loaded.region)]
    folder = networks_folder(networks)
    native, changes = _native.repair(loaded._native, chosen, folder, encoded(budget))
    repaired = Repaired(native)
    repaired.changes = Changes(json.loads(changes))
    warn(
        f"the repair overrides the oracle, which itself violates {each['property']} at "
        f"{each['violating']} of {each['tried']} repaired inputs tried"
        for each in repaired.changes.overrides_oracle or []
    )
    return repaired
