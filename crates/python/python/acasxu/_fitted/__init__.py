"""Fitted models of other libraries. None of those is imported unless the caller has done so."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import _native
from .._errors import InvalidError, UnsupportedError
from . import pytorch, scikit_learn
from .parts import Parts

__all__ = ["Parts", "is_known", "read"]

ACCEPTED = (
    "give a path, a fitted XGBoost, LightGBM, CatBoost or scikit-learn model, an ONNX ModelProto, "
    "a PyTorch module of dense layers, or a function"
)


def libraries_of(model: Any) -> set[str]:
    known = {"xgboost", "lightgbm", "catboost", "sklearn", "torch"}
    return known & {kind.__module__.partition(".")[0] for kind in type(model).__mro__}


def is_known(model: Any) -> bool:
    return bool(libraries_of(model))


def read(model: Any, all_trees: bool) -> _native.Fitted:
    parts = take_apart(model)
    fitted = parts.read(type(model).__name__, all_trees)
    if not isinstance(parts.body, bytes) and "sklearn" in libraries_of(model):
        scikit_learn.check_agreement(model, fitted)
    return fitted


def take_apart(model: Any) -> Parts:
    libraries = libraries_of(model)
    if "torch" in libraries:
        return pytorch.take_apart(model)
    if type(model).__name__ == "ModelProto":
        return Parts(model.SerializeToString())
    if not libraries:
        raise UnsupportedError(f"a `{type(model).__name__}` is not a model", ACCEPTED)
    check_fitted(model, libraries)
    if "xgboost" in libraries:
        return of_xgboost(model)
    if "lightgbm" in libraries:
        # The file has only the positions of the classes, and the wrapper has their names.
        text = getattr(model, "booster_", model).model_to_string()
        return Parts(text.encode(), labels=scikit_learn.labels(model))
    if "catboost" in libraries:
        return of_catboost(model)
    if scikit_learn.kind(model).endswith("SearchCV") and hasattr(model, "best_estimator_"):
        return take_apart(model.best_estimator_)
    if scikit_learn.kind(model) == "Pipeline":
        return of_pipeline(model)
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


def of_xgboost(model: Any) -> Parts:
    missing = getattr(model, "missing", None)
    if missing is not None and not math.isnan(missing):
        raise UnsupportedError(
            f"the model takes an input of {missing} as missing", "fit it with `missing=numpy.nan`"
        )
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    return Parts(bytes(booster.save_raw("ubj")))


def of_catboost(model: Any) -> Parts:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.cbm"
        model.save_model(str(path))
        return Parts(path.read_bytes())


def of_pipeline(pipeline: Any) -> Parts:
    *scalers, last = scikit_learn.steps(pipeline)
    parts = take_apart(last)
    scalings = [each for scaler in scalers for each in scikit_learn.scalings(scaler)]
    names = scikit_learn.input_names(scalers[0]) if scalers else []
    return replace(parts, input_names=names or parts.input_names, scaler=scalings + parts.scaler)
