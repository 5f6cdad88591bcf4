"""Flying policies against an intruder, and searching for their collisions."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Unpack

from . import _arrays, _native, _policies
from ._arrays import INPUTS
from ._errors import InvalidError, warn
from ._keywords import Finding, Location, Page, Quantity, joined, listed, page, plain, split
from ._pictures import Picture
from ._records import Record, Row, Table

BESIDE_INPUTS = ("tau", "tau_rate", "intruder_turn", "seconds")


class Flying(Finding, Page, total=False):
    """The other flags of `acasxu simulate`. `label` is the command's name for `labels`."""

    count: float
    seed: int
    taus: Sequence[int]
    noise: str | Mapping[str, Quantity]
    delay: int
    v_own: tuple[Quantity, Quantity] | Quantity | None
    v_int: tuple[Quantity, Quantity] | Quantity | None
    guard: Quantity | None
    intruder: Any
    labels: Sequence[str] | None
    label: Sequence[str]
    rows: Location | None
    output: Location | Sequence[Location]
    draw: str | Sequence[str]


class Simulation(Record):
    """How one policy did in one set of encounters. `docs/encounters.md` defines each figure."""

    model: str
    encounters: str
    count: int
    nmacs: int
    induced: int
    alerted: int
    alert_seconds: float
    reversals: int
    risk_ratio: float | None
    risk_ratio_interval: list[float] | None
    versus: dict[str, Any] | None = None
    """The comparison with the oracle, or else with the first policy."""
    guard: dict[str, Any] | None = None
    """The guard's `margin`, the encounters in which it `stepped_in`, and for how many `seconds`."""

    _shown = ("encounters", "model", "count", "nmacs", "induced", "alerted", "reversals")


class Collision(Record):
    """An encounter that ends in a near mid-air collision."""

    id: str
    closest: float
    rho: float
    theta: float
    psi: float
    v_own: float
    v_int: float
    tau: int
    advisories: str
    """A digit for each second."""

    _shown = ("id", "closest", *INPUTS, "tau")


class Search(Record):
    """What a search found for one policy. Finding nothing does not show that it is safe."""

    model: str
    count: int
    first_after: int | None
    closest: float
    collisions: Table[Collision]

    _shown = ("model", "count", "first_after", "closest")
    _types: ClassVar = {"collisions": lambda found: Table(map(Collision, found))}


class Flown(Table[Row]):
    def __init__(
        self, kind: type[Row], policies: Sequence[Any], starts: str | None, **flags: Any
    ) -> None:
        flags["labels"] = listed(flags.get("labels") or flags.pop("label", None))
        flags.update({key: listed(flags.get(key)) for key in ("output", "draw")})
        other = flags.pop("intruder", None)
        self._opening, request = split(flags, noise=joined(flags.get("noise")))
        if self._opening.keys() & {"region", "regions"}:
            raise InvalidError("the encounters decide the regions", "leave out `region`")
        self._policies = [_policies.given(each, self._opening, in_flight=True) for each in policies]
        intruder = None if other is None else _policies.given(other, self._opening, in_flight=True)
        layout = page(request)
        self._flights = _native.Flights(
            self._policies, intruder, starts, self._opening, request, layout
        )
        warn(self._flights.notes)
        records, notes = self._flights.results()
        super().__init__(map(kind, records), notes)

    def plot(self, draw: str = "worst", **layout: object) -> Picture:
        """Draws "worst", "encounter:ID", and of a simulation also "separation" or "nmacs".

        `layout` has `width`, `title`, `subtitle` and `legend`, as for a map.
        """
        keys = plain(layout)
        keys.update(page(keys))
        return Picture(self._flights.draw(self._policies, draw, self._opening, keys))


class Simulations(Flown[Simulation]):
    """A row for each set of encounters and each policy."""


class Searches(Flown[Search]):
    """A row for each policy."""


def simulate(*policies: Any, encounters: Any = "aimed", **flags: Unpack[Flying]) -> Simulations:
    """Flies each policy through the same encounters, and counts its near mid-air collisions.

    A policy is a dict of models by region, a folder, a path with `{region}` in it, "network" for
    the oracle, "demo", or a function. The function is given rows of the five inputs, and also
    `region`, `previous` and `tau` if it has parameters of those names. It returns five costs for
    each row, or an advisory from 0 to 4.

    `encounters` is the name of a set, "all", a CSV file, a list of those, or the starts themselves:
    an array of the five inputs, a frame with such a file's columns, or the collisions of a
    `search`. `rows` is a CSV file to write with a row for each flight.

    `v_own` and `v_int` narrow the sets' speeds. With `guard`, a margin in feet, each policy flies
    again as "NAME+guard". `intruder` is a policy for the other aircraft.
    """
    given = [encounters] if isinstance(encounters, str | os.PathLike) else encounters
    if isinstance(given, list | tuple) and all(isinstance(e, str | os.PathLike) for e in given):
        return Simulations(Simulation, policies, None, encounters=given, **flags)
    return Simulations(Simulation, policies, table(encounters), **flags)


def search(
    *policies: Any,
    tau: tuple[int, int] | int | str | None = None,
    **flags: Unpack[Flying],
) -> Searches:
    """Flies `count` encounters, by default 20,000, in search of distinct collisions of each policy.

    `v_own` and `v_int` are ranges in feet a second, and `tau` is one in seconds, by default 0.
    """
    return Searches(Search, policies, None, search=True, tau=joined(tau), **flags)


def table(starts: Any) -> str:
    """The starts as a CSV file would have them."""
    columns: Sequence[str]
    if isinstance(starts, Table):
        columns = ("id", *INPUTS, *BESIDE_INPUTS)
        rows = [[each.to_dict().get(key) for key in columns] for each in starts]
    elif _arrays.column_names(starts) and hasattr(starts, "columns"):
        _arrays.check_no_total(starts)
        return str(starts.to_csv(index=False))
    else:
        columns, rows = INPUTS, _arrays.matched(starts).tolist()
    text = io.StringIO()
    csv.writer(text).writerows([columns, *rows])
    return text.getvalue()
