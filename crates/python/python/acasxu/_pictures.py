"""Pictures, and maps of advisories."""

from collections.abc import Sequence
from typing import Any

from . import _native, _policies, _properties
from ._errors import warn
from ._keywords import Location, listed, page, split, take
from ._properties import Named


class Picture:
    """A finished drawing. A notebook shows it."""

    def __init__(self, native: _native.Picture) -> None:
        self._native = native

    def save(self, path: Location) -> None:
        """Writes it as a PDF, a PNG or an SVG, whichever the name says."""
        self._native.write(path)

    def svg(self) -> str:
        return self._native.svg()

    def png(self) -> bytes:
        return self._native.png()

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return "<Picture: `save` writes it as PDF, PNG or SVG>"


def plot(
    *models: Any,
    labels: Sequence[str] | None = None,
    property: Named | None = None,
    output: Location | Sequence[Location] | None = None,
    **keys: Any,
) -> Picture:
    """A map with a panel for each of `models`, which may be whatever `simulate` flies.

    `keys` are the flags of `acasxu plot`, or those of a `[[map]]` table in `docs/plots.md`, such as
    `psi="90deg"`. With a `property`, the models are drawn around a witness of the first that
    violates it. `output` names files to write.
    """
    opening, settings = split(keys, labels=listed(labels or keys.pop("label", None)) or None)
    settings.update(page(settings))
    for region in take(opening, ("region", "regions")).values():
        settings["region"] = region
    library = take(settings, ("properties", "vnnlib_units"))
    asked = None if property is None else _properties.native(property)
    given = [_policies.given(model, opening, in_flight=True) for model in models]
    picture, notes = _native.plot(given, asked, listed(output), opening, library, settings)
    warn(notes)
    return Picture(picture)
