"""The command line and the samples, as every script here takes them."""

import argparse
from pathlib import Path

import numpy as np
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
    return options


def read_samples(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """The inputs of each row, and the number of its advisory."""
    if path.suffix == ".npy":
        table = pd.DataFrame(np.load(path), columns=[*INPUTS, *ADVISORIES, "advisory"])
    elif path.suffix == ".csv":
        table = pd.read_csv(path)
    else:
        table = pd.read_parquet(path)
    return table[INPUTS].astype("float32"), table["advisory"].astype("int32")


def named(advisories: pd.Series) -> pd.Series:
    """Names in place of numbers, so that a model that lacks an advisory says which."""
    return advisories.map(dict(enumerate(ADVISORIES)))
