"""Verify, repair, fly and map models of the ACAS Xu collision-avoidance study.

Inputs are rows of `rho, theta, psi, v_own, v_int` in feet, radians and feet a second. Outputs are
the costs of `COC, WL, WR, SL, SR`, and the lowest wins.

    model = acasxu.load(fitted)
    result = acasxu.verify(model, "phi9")
"""

from ._arrays import ADVISORIES, INPUTS
from ._errors import (
    AssumptionWarning,
    BudgetError,
    DamagedError,
    Error,
    FileError,
    InvalidError,
    TooLargeError,
    UnsupportedError,
)
from ._flights import Collision, Search, Searches, Simulation, Simulations, search, simulate
from ._models import Converted, Inspection, Model, convert, inspect, load, oracle
from ._native import VERSION as __version__
from ._pictures import Picture, plot
from ._properties import Property, properties
from ._reach import SpeedCell, SpeedMap, reach
from ._records import Record, Table
from ._repair import Changes, Repaired, repair
from ._robustness import Robustness, Stability, robustness
from ._samples import Evaluation, Samples, evaluate, sample, train
from ._study import Results, results, run
from ._verdicts import (
    Range,
    Verdict,
    Verdicts,
    Violations,
    Witness,
    output_range,
    verify,
    violations,
)

__all__ = [
    "ADVISORIES",
    "INPUTS",
    "AssumptionWarning",
    "BudgetError",
    "Changes",
    "Collision",
    "Converted",
    "DamagedError",
    "Error",
    "Evaluation",
    "FileError",
    "Inspection",
    "InvalidError",
    "Model",
    "Picture",
    "Property",
    "Range",
    "Record",
    "Repaired",
    "Results",
    "Robustness",
    "Samples",
    "Search",
    "Searches",
    "Simulation",
    "Simulations",
    "SpeedCell",
    "SpeedMap",
    "Stability",
    "Table",
    "TooLargeError",
    "UnsupportedError",
    "Verdict",
    "Verdicts",
    "Violations",
    "Witness",
    "__version__",
    "convert",
    "evaluate",
    "inspect",
    "load",
    "oracle",
    "output_range",
    "plot",
    "properties",
    "reach",
    "repair",
    "results",
    "robustness",
    "run",
    "sample",
    "search",
    "simulate",
    "train",
    "verify",
    "violations",
]
