"""Fitted models of other libraries. None of those is imported unless the caller has done so."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import _native
from .._errors import InvalidError, UnsupportedError
from . import pytorch, scikit_learn
from .parts import Network, Parts

__all__ = ["Parts", "is_known", "read", "scales_for_trees"]

ACCEPTED = (
    "give a path, a fitted XGBoost, LightGBM, CatBoost or scikit-learn model, an ONNX ModelProto, "
    "a piecewise linear PyTorch module, or a function"
)

BOOSTERS = {"xgboost", "lightgbm", "catboost"}


def libraries_of(model: Any) -> set[str]:
    known = {*BOOSTERS, "sklearn", "torch"}
    return known & {kind.__module__.partition(".")[0] for kind in type(model).__mro__}


def is_known(model: Any) -> bool:
    return bool(libraries_of(model))


def read(model: Any, all_trees: bool, in_single: bool = False) -> _native.Fitted:
    """With `in_single`, a pipeline scales as it does for rows of `float32`."""
    parts = take_apart(model, in_single)
    fitted = parts.read(type(model).__name__, all_trees)
    if not isinstance(parts.body, bytes) and "sklearn" in libraries_of(model):
        scikit_learn.check_agreement(model, fitted)
    elif isinstance(parts.body, Network):
        pytorch.check_agreement(model, parts.body, fitted)
    return fitted


def scales_for_trees(model: Any) -> bool:
    """Whether it is a pipeline, in which the rows' precision can decide a split."""
    inner = getattr(model, "best_estimator_", model)
    if "sklearn" not in libraries_of(inner) or scikit_learn.kind(inner) != "Pipeline":
        return False
    *scalers, last = scikit_learn.steps(inner)
    return bool(scalers) and not scikit_learn.kind(last).startswith("MLP")


def take_apart(model: Any, in_single: bool = False) -> Parts:
    libraries = libraries_of(model)
    if "torch" in libraries:
        return pytorch.take_apart(model)
    if type(model).__name__ == "ModelProto":
        return Parts(model.SerializeToString())
    if not libraries:
        raise UnsupportedError(f"a `{type(model).__name__}` is not a model", ACCEPTED)
    check_fitted(model, libraries)
    if libraries & BOOSTERS:
        check_unchanged(model, libraries)
    if "xgboost" in libraries:
        return of_xgboost(model)
    if "lightgbm" in libraries:
        # The file has only the positions of the classes, and the wrapper has their names.
        text = getattr(model, "booster_", model).model_to_string()
        return Parts(text.encode(), labels=scikit_learn.labels(model))
    if "catboost" in libraries:
        return of_catboost(model)
    if scikit_learn.kind(model).endswith("SearchCV") and hasattr(model, "best_estimator_"):
        return take_apart(model.best_estimator_, in_single)
    if scikit_learn.kind(model) == "Pipeline":
        return of_pipeline(model, in_single)
    return scikit_learn.take_apart(model)


def check_fitted(model: Any, libraries: set[str]) -> None:
    if "catboost" in libraries:
        is_fitted = model.is_fitted()
    elif hasattr(model, "__sklearn_is_fitted__"):
        is_fitted = model.__sklearn_is_fitted__()
    else:
        is_fitted = "sklearn" not in libraries or hasattr(model, "n_features_in_")
    if not is_fitted:
        raise InvalidError(f"the {type(model).__name__} is not fitted", "call its `fit` first")


def check_unchanged(model: Any, libraries: set[str]) -> None:
    """Only the trees are read, so nothing of the user's may stand between them and the answers."""
    kinds = type(model).__mro__
    theirs = [kind for kind in kinds if kind.__module__.partition(".")[0] in libraries]
    for owner in (model, *kinds[: kinds.index(theirs[0])]):
        for name, value in vars(owner).items():
            is_code = callable(value) or isinstance(value, property)
            answers = "predict" in name or name in ("decision_function", "get_booster", "classes_")
            if is_code and answers and hasattr(theirs[0], name):
                raise UnsupportedError(
                    f"the {type(model).__name__} has its own `{name}` in place of "
                    f"{theirs[0].__name__}'s, and only the trees can be read",
                    f"give a plain {theirs[0].__name__}; or give a function that calls its "
                    "`predict`, which is searched but not proved",
                )


def of_xgboost(model: Any) -> Parts:
    missing = getattr(model, "missing", None)
    if missing is not None and not math.isnan(missing):
        raise UnsupportedError(
            f"the model takes an input of {missing} as missing", "fit it with `missing=numpy.nan`"
        )
    # After early stopping a wrapper predicts with the best round, and a Booster with all.
    if hasattr(model, "get_booster"):
        booster = model.get_booster().copy()
        booster.set_attr(scikit_learn="{}")
    else:
        booster = model.copy()
        booster.set_attr(best_iteration=None)
    return Parts(bytes(booster.save_raw("ubj")))


def of_catboost(model: Any) -> Parts:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.cbm"
        model.save_model(str(path))
        return Parts(path.read_bytes())


def of_pipeline(pipeline: Any, in_single: bool) -> Parts:
    *scalers, last = scikit_learn.steps(pipeline)
    parts = take_apart(last, in_single)
    scalings = [each for scaler in scalers for each in scikit_learn.scalings(scaler, in_single)]
    names = scikit_learn.input_names(scalers[0]) if scalers else []
    return replace(parts, input_names=names or parts.input_names, scaler=scalings + parts.scaler)
