"""Properties: by name, from a file, or built in code."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from . import _native
from ._arrays import Floats
from ._errors import InvalidError, warn
from ._keywords import Location, Side, Units, listed, plain

Requirement: TypeAlias = str | Mapping[str, Sequence["Requirement"]]


class Property:
    """What a model must do in some boxes of inputs, in the words of `docs/properties.md`.

        Property("advisory is not COC", {"rho": (0, 1500), "psi": ("179deg", "181deg")})

    `require` is a sentence, or `{"all_of": [...]}` or `{"any_of": [...]}` of them. An input that a
    box leaves out has its whole domain.
    """

    def __init__(
        self,
        require: Requirement,
        *boxes: Mapping[str, Side],
        name: str = "property",
        description: str | None = None,
        regions: str | Sequence[str] | None = None,
    ) -> None:
        tables = [{key: bounds(side) for key, side in box.items()} for box in boxes] or [{}]
        keys = {"description": description, "regions": regions, "require": require, "box": tables}
        self._native, notes = _native.Property.of_keys(name, plain(keys))
        warn(notes)

    @classmethod
    def load(cls, name: Location, *, vnnlib_units: Units | None = None) -> Self:
        """The property with a name such as "phi9", or that in a TOML or VNN-LIB file."""
        found = cls._choose([name], vnnlib_units)
        if len(found) != 1:
            raise InvalidError(f"{name} has {len(found)} properties", "use `acasxu.properties`")
        return found[0]

    @classmethod
    def _choose(cls, names: list[Location], units: Units | None) -> list[Self]:
        natives, notes = _native.Property.choose(names, plain({"vnnlib_units": units}))
        warn(notes)
        chosen = [cls.__new__(cls) for _ in natives]
        for each, native in zip(chosen, natives, strict=True):
            each._native = native
        return chosen

    def _fact(self, key: str) -> Any:
        return self._native.facts()[key]

    @property
    def name(self) -> str:
        return str(self._fact("name"))

    @property
    def description(self) -> str:
        return str(self._fact("description"))

    @property
    def regions(self) -> list[str]:
        """The regions whose models must meet it."""
        return list(self._fact("regions"))

    @property
    def boxes(self) -> Floats:
        """The two ends of each input in each box, of shape (n, 5, 2)."""
        return np.array(self._fact("boxes"))

    def save(self, path: Location) -> None:
        """Writes its text: TOML, unless it was read from VNN-LIB. A file names its property."""
        Path(path).write_text(self._fact("source"), encoding="utf-8")

    def __repr__(self) -> str:
        return str(self._fact("text"))


Named: TypeAlias = Property | Location
"""A property, its name or its file."""


def bounds(side: Side) -> object:
    """A side as a property's file has it."""
    ends = np.asarray(side, object)
    if ends.shape != (2,):
        return side
    return {key: end for key, end in zip(("min", "max"), ends, strict=True) if end is not None}


def properties(
    path: Location | None = None, *, region: str | None = None, vnnlib_units: Units | None = None
) -> list[Property]:
    """The properties in a file or a folder, or else those of `./pipeline.toml` or the ten.

    With a `region`, only those that apply there.
    """
    found = Property._choose([] if path is None else [path], vnnlib_units)
    return [each for each in found if region is None or each._native.applies_to(region)]


def one(named: Named) -> Property:
    return named if isinstance(named, Property) else Property.load(named)


def native(named: Named) -> "_native._Named":
    return named._native if isinstance(named, Property) else named


def natives(named: Named | Iterable[Named] | None) -> list["_native._Named"]:
    """Those that are named. With None it is left to the region to choose them."""
    each = [named] if isinstance(named, Property) else listed(named)
    if named is not None and not each:
        raise InvalidError("the list of properties is empty", "name one, or give None for all")
    return [native(one) for one in each]
