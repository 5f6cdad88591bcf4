"""Proving that a policy never collides."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Unpack

from . import _native, _policies
from ._errors import InvalidError, warn
from ._keywords import Finding, Location, Page, Quantity, listed, page, plain, split
from ._pictures import Picture
from ._records import Record, Table


class Reaching(Finding, Page, total=False):
    """The other flags of `acasxu reach`."""

    rows: Location | None
    output: Location | Sequence[Location]


class SpeedCell(Record):
    """A box of speeds. "holds" is about all of them, and "violated" about some."""

    v_own: list[float]
    v_int: list[float]
    verdict: Literal["holds", "violated", "unknown"]
    collision: dict[str, Any] | None = None
    """If it is violated, a start that was flown into a collision."""

    _shown = ("v_own", "v_int", "verdict")


class SpeedMap(Record):
    """Where among the speeds a policy is proved never to collide, and where it collides."""

    model: str
    verdict: Literal["holds", "violated", "unknown"]
    proved_share: float
    violated_share: float
    claim: str
    vertical: bool = False
    reason: str | None = None
    cells: Table[SpeedCell]

    _shown = ("model", "verdict", "proved_share", "violated_share")
    _types: ClassVar = {"cells": lambda cells: Table(map(SpeedCell, cells))}

    def __init__(self, native: _native.Reached) -> None:
        super().__init__(native.result())
        self._native = native

    def __bool__(self) -> bool:
        """Whether it holds at all the speeds."""
        return self.verdict == "holds"

    def plot(self, **layout: object) -> Picture:
        """Draws the map. `layout` has `width`, `title`, `subtitle` and `legend`."""
        keys = plain(layout)
        keys.update(page(keys))
        return Picture(self._native.draw(keys))


def reach(
    policy: Any,
    *,
    v_own: tuple[Quantity, Quantity] | Quantity | None = None,
    v_int: tuple[Quantity, Quantity] | Quantity | None = None,
    vertical: bool = False,
    guard: Quantity | None = None,
    timeout: float | str | None = None,
    **flags: Unpack[Reaching],
) -> SpeedMap:
    """Proves that no straight intruder in plane from beyond 60,760 ft comes within 500 ft.

    `policy` is whatever `simulate` flies. Each speed is one value or a range, by default all of
    them. With `vertical`, the intruder is out of plane, and must not be within 500 ft when tau
    reaches 0. With `guard`, a margin in feet, the proof is about the guarded policy. After
    `timeout`, in seconds and by default 600, it returns what is decided.
    """
    asked = {"v_own": v_own, "v_int": v_int, "guard": guard, "timeout": timeout}
    opening, request = split(flags, **asked, vertical=vertical, output=listed(flags.get("output")))
    if opening.keys() & {"region", "regions"}:
        raise InvalidError("the proof chooses its own regions", "leave out `region`")
    layout = page(request)
    found = _native.Reached(
        _policies.given(policy, opening, in_flight=True), opening, request, layout
    )
    warn(found.notes)
    return SpeedMap(found)
