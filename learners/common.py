"""The command line and the samples, as every script here takes them."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

INPUTS = ["rho", "theta", "psi", "v_own", "v_int"]
ADVISORIES = ["COC", "WL", "WR", "SL", "SR"]


def parser(description: str | None, trees: int, depth: int) -> argparse.ArgumentParser:
    """A parser with the arguments that all learners share, and these defaults."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("train", type=Path, help="samples in Parquet, CSV or .npy")
    options.add_argument("model", type=Path, help="where to write the model")
    options.add_argument("--trees", type=int, default=trees)
    options.add_argument("--depth", type=int, default=depth)
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--threads", type=int, default=1)
    options.add_argument(
        "--inputs", type=lambda names: names.split(","), default=INPUTS, help="the first columns"
    )
    options.add_argument(
        "--params", type=json.loads, default={}, help="the library's own settings, as JSON"
    )
    return options


def read_arrays(args: argparse.Namespace) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """The inputs of each row, and the number of its advisory. A .npy file needs no pandas."""
    if args.train.suffix == ".npy":
        table = np.load(args.train)
        return np.ascontiguousarray(table[:, : len(args.inputs)]), table[:, -1].astype(np.int32)
    inputs, advisories = read_samples(args.train, args.inputs)
    return inputs.to_numpy(), advisories.to_numpy()


def read_samples(path: Path, inputs: list[str] = INPUTS) -> tuple[pd.DataFrame, pd.Series]:
    """The same as tables."""
    import pandas as pd

    if path.suffix == ".npy":
        table = pd.DataFrame(np.load(path), columns=[*inputs, *ADVISORIES, "advisory"])
    elif path.suffix == ".csv":
        table = pd.read_csv(path)
    else:
        table = pd.read_parquet(path)
    return table[inputs].astype("float32"), table["advisory"].astype("int32")


def named(advisories: NDArray[np.int32]) -> NDArray[np.str_]:
    """Names in place of numbers, so that a model that lacks an advisory says which."""
    return np.array(ADVISORIES)[advisories]


def refuse(cause: str) -> NoReturn:
    """Ends the script with one line in place of a traceback."""
    sys.exit(f"error in `params`: {cause}")


def by_main_names(params: Mapping[str, Any], synonyms: Sequence[Sequence[str]]) -> dict[str, Any]:
    """`params`, with each key under the first of its `synonyms`, which is the one we set.

    A library that gets a setting under two names chooses between them itself.
    """
    main = {name: group[0] for group in synonyms for name in group}
    given: dict[str, str] = {}
    for key in params:
        other = given.setdefault(main.get(key, key), key)
        if other != key:
            refuse(f"`{other}` and `{key}` are the same setting")
    return {name: params[key] for name, key in given.items()}


def note_version(args: argparse.Namespace, version: str) -> None:
    """Leaves the library's version beside the model."""
    args.model.with_suffix(".version").write_text(version)
