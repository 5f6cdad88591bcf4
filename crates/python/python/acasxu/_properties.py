"""Properties: by name, from a file, or built in code."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from . import _native
from ._arrays import Floats
from ._errors import InvalidError, warn
from ._keywords import Location, Side, encoded

Requirement: TypeAlias = str | Mapping[str, Sequence["Requirement"]]
Units: TypeAlias = Literal["normalised", "physical"]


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
        self._native, notes = _native.Property.of_keys(name, encoded(keys))
        warn(notes)

    @classmethod
    def load(cls, name: Location, *, vnnlib_units: Units | None = None) -> Self:
        """The property with a name such as "phi9", or that in a TOML or VNN-LIB file."""
        found = cls._choose([name], None, vnnlib_units)
        if len(found) != 1:
            raise InvalidError(f"{name} has {len(found)} properties", "use `acasxu.properties`")
        return found[0]

    @classmethod
    def _choose(cls, names: list[Location], region: str | None, units: Units | None) -> list[Self]:
        keys = encoded({"names": names, "region": region, "vnnlib_units": units})
        natives, notes = _native.Property.choose(keys)
        warn(notes)
        chosen = [cls.__new__(cls) for _ in natives]
        for each, native in zip(chosen, natives, strict=True):
            each._native = native
        return chosen

    def _fact(self, key: str) -> Any:
        return json.loads(self._native.facts())[key]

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
    """The properties in a file or a folder, or else those of `./properties` or the study's ten.

    With a `region`, only those that apply there.
    """
    found = Property._choose([] if path is None else [path], region, vnnlib_units)
    return [each for each in found if path is None or region is None or region in each.regions]


def one(named: Named) -> Property:
    return named if isinstance(named, Property) else Property.load(named)


def several(named: Named | Iterable[Named] | None, region: str | None) -> list[Property]:
    """Those that are named, whatever the region, or with None all that apply there."""
    if named is None:
        return properties(region=region)
    if isinstance(named, Property):
        return [named]
    if isinstance(named, str | os.PathLike):
        return properties(named)
    return [found for each in named for found in several(each, region)]
