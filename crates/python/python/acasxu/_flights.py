"""Flying policies against an intruder, and searching for their collisions."""

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypedDict, Unpack

from . import _arrays, _native, _policies
from ._arrays import INPUTS
from ._errors import warn
from ._keywords import Location, Quantity, encoded, networks_folder, pairs, whole
from ._pictures import Picture
from ._records import Record, Row, Table

SETS = ["aimed", "wide", "turning", "vertical"]
BESIDE_INPUTS = ("tau", "tau_rate", "intruder_turn", "seconds")


class Conditions(TypedDict, total=False):
    """The seed of the encounters and the noise, the seconds of tau that the regions stand for,
    the standard deviation of each input's error, and the seconds from an advisory to the turn."""

    seed: int
    taus: Sequence[int]
    noise: str | Mapping[str, Quantity]
    delay: int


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
    def __init__(self, kind: type[Row], policies: list[_policies.Native], keys: str) -> None:
        self._policies, self._flights = policies, _native.Flights(policies, keys)
        warn(self._flights.assumed())
        records, notes = self._flights.results()
        super().__init__(map(kind, json.loads(records)), notes)

    def plot(self, draw: str = "worst", **layout: object) -> Picture:
        """Draws "worst", "encounter:ID", and of a simulation also "separation" or "nmacs".

        `layout` has `width`, `title`, `subtitle` and `legend`, as for a map.
        """
        return Picture(self._flights.draw(self._policies, draw, encoded(layout)))


class Simulations(Flown[Simulation]):
    """A row for each set of encounters and each policy."""


class Searches(Flown[Search]):
    """A row for each policy."""


def simulate(
    *policies: Any,
    encounters: Any = "aimed",
    count: float = 100_000,
    labels: Sequence[str] | None = None,
    networks: Location | None = None,
    rows: Location | None = None,
    **conditions: Unpack[Conditions],
) -> Simulations:
    """Flies each policy through the same encounters, and counts its near mid-air collisions.

    A policy is a dict of models by region, a folder, a path with `{region}` in it, "network" for
    the oracle, "demo", or a function. The function is given rows of the five inputs, and also
    `region`, `previous` and `tau` if it has parameters of those names. It returns five costs for
    each row, or an advisory from 0 to 4.

    `encounters` is the name of a set, "all", a CSV file, a list of those, or the starts themselves:
    an array of the five inputs, a frame with such a file's columns, or the collisions of a
    `search`. `rows` is a CSV file to write with a row for each flight.
    """
    given = [encounters] if isinstance(encounters, str | os.PathLike) else encounters
    if isinstance(given, list | tuple) and all(isinstance(e, str | os.PathLike) for e in given):
        chosen: dict[str, object]
        chosen = {"encounters": [name for e in given for name in (SETS if e == "all" else [e])]}
    else:
        chosen = {"table": table(encounters)}
    keys = keywords(chosen, count, networks, rows, conditions)
    return Simulations(Simulation, _policies.natives(policies, labels), keys)


def search(
    *policies: Any,
    count: float = 20_000,
    v_own: tuple[float, float] | None = None,
    v_int: tuple[float, float] | None = None,
    tau: tuple[int, int] | None = None,
    labels: Sequence[str] | None = None,
    networks: Location | None = None,
    rows: Location | None = None,
    **conditions: Unpack[Conditions],
) -> Searches:
    """Flies `count` encounters in search of distinct collisions of each policy.

    The speeds are ranges in feet a second, and `tau` is one in seconds; by default it is 0.
    """
    keys = keywords({"ranges": [v_own, v_int, tau]}, count, networks, rows, conditions)
    return Searches(Search, _policies.natives(policies, labels), keys)


def keywords(
    chosen: Mapping[str, object],
    count: float,
    networks: Location | None,
    rows: Location | None,
    conditions: Conditions,
) -> str:
    stated = {**conditions, "noise": pairs(conditions.get("noise", ""))}
    files = {"networks": networks_folder(networks), "rows": rows}
    return encoded({**chosen, **files, "count": whole(count), "conditions": stated})


def table(starts: Any) -> str:
    """The starts as a CSV file would have them."""
    columns: Sequence[str]
    if isinstance(starts, Table):
        columns = ("id", *INPUTS, *BESIDE_INPUTS)
        rows = [[each.to_dict().get(key) for key in columns] for each in starts]
    elif _arrays.column_names(starts) and hasattr(starts, "columns"):
        return str(starts.to_csv(index=False))
    else:
        columns, rows = INPUTS, _arrays.inputs(starts).tolist()
    text = io.StringIO()
    csv.writer(text).writerows([columns, *rows])
    return text.getvalue()
