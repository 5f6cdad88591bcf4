"""Users' arrays and frames, checked and put in the order that the native module takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InvalidError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

INPUTS = ("rho", "theta", "psi", "v_own", "v_int")
ADVISORIES = ("COC", "WL", "WR", "SL", "SR")

# The native module copies the rows that it checks.
CHECKED_AT_ONCE = 4096

INPUT_COLUMNS = f"the columns {', '.join(INPUTS)}"
COST_COLUMNS = f"the columns {', '.join(ADVISORIES)}"
ITS_OWN = "a column for each input of the model"


def numbers(values: ArrayLike, what: str) -> Floats:
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        if isinstance(values, np.ma.MaskedArray) and values.mask.any():
            raise TypeError("some are masked")
        return np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidError(
            f"the {what} are not numbers: {error}", "give an array of numbers"
        ) from None


def rows(values: ArrayLike, width: int, what: str, columns: str) -> Floats:
    """`values` with the shape (n, width). A flat array is one row."""
    array = numbers(values, what)
    if array.ndim > 2 or array.shape[-1] != width:
        raise InvalidError(
            f"the {what} have the shape {array.shape}",
            f"give an array of shape (n, {width}), with {columns}",
        )
    return array.reshape(-1, width)


def inputs(values: Any) -> Floats:
    """Rows of the five inputs. Those in other units are refused, as they are in a file."""
    found = matched(values)
    for first in range(0, len(found), CHECKED_AT_ONCE):
        _native.check_units(found[first : first + CHECKED_AT_ONCE], first)
    return found


def matched(values: Any, of_model: tuple[list[str], int] | None = None) -> Floats:
    """Rows of the five inputs, or of those that a model has the names and the count of.

    A frame or a series is matched by its names and their units, as a file would be.
    """
    width, columns = (len(INPUTS), INPUT_COLUMNS) if of_model is None else (of_model[1], ITS_OWN)
    names = column_names(values)
    check_no_total(values, with_ids=of_model is None)
    if not names:
        return rows(values, width, "inputs", columns)
    places, factors = _native.match_columns(names, of_model)
    chosen = values.iloc[:, places] if hasattr(values, "columns") else values.iloc[places]
    return rows(chosen, width, "inputs", columns) * factors


def check_no_total(values: Any, *, with_ids: bool = False) -> None:
    """Refuses a frame that ends in a summary, as its index or else its first column tells."""
    if hasattr(values, "iloc") and hasattr(values, "columns") and values.size:
        _native.check_not_a_total(str(values.index[-1]))
        if with_ids:
            _native.check_not_a_total(str(values.iloc[-1, 0]))


def costs(values: Any) -> Floats:
    """Rows of the five costs. A frame is matched by the advisories' names."""
    names = [name.strip().upper() for name in column_names(values)]
    if names and sorted(name for name in names if name in ADVISORIES) != sorted(ADVISORIES):
        raise InvalidError(f"the costs have the columns {names}", f"give {COST_COLUMNS}")
    chosen = values.iloc[:, [names.index(name) for name in ADVISORIES]] if names else values
    return rows(chosen, len(ADVISORIES), "costs", COST_COLUMNS)


def column_names(values: Any) -> list[str]:
    """The names in a frame or a series. It has none if pandas only numbered them."""
    if not hasattr(values, "iloc"):
        if getattr(values, "columns", None) is not None:
            raise InvalidError(
                f"the columns of a {type(values).__name__} cannot be matched by name",
                "give a pandas frame, or an array in the right order",
            )
        return []
    names = list(getattr(values, "columns", values.index))
    return [str(name) for name in names] if any(isinstance(name, str) for name in names) else []
