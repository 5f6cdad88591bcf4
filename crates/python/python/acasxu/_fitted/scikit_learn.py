"""scikit-learn's trees, perceptrons and scalers, with its own order of rounding."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._arrays import Floats
from .._errors import UnsupportedError
from .parts import Forest, Network, Operation, Parts, Scaling, Tree

PROBES = 200
ESTIMATORS = (
    "use a decision tree, a random forest, extra trees, gradient boosting or a multi-layer "
    "perceptron; any other model can be searched, but not proved, as a function that calls its "
    "`predict`"
)


def kind(model: Any) -> str:
    """The name of its class. A subclass may compute anything, so its parents do not count."""
    own = type(model)
    return own.__name__ if own.__module__.startswith("sklearn.") else f"custom {own.__name__}"


def labels(model: Any) -> list[str]:
    return [str(label) for label in getattr(model, "classes_", [])]


def input_names(model: Any) -> list[str]:
    return [str(name) for name in getattr(model, "feature_names_in_", [])]


def take_apart(model: Any) -> Parts:
    is_classifier = hasattr(model, "classes_")
    is_multilabel = getattr(model, "out_activation_", "") == "logistic" and model.n_outputs_ > 1
    if is_classifier and (isinstance(model.classes_, list) or is_multilabel):
        raise UnsupportedError(
            f"the {kind(model)} is multi-label: it gives several labels at once",
            "fit it to one column of advisories",
        )
    if kind(model) not in ("MLPClassifier", "MLPRegressor"):
        return Parts(forest(model), input_names(model), labels(model))
    return Parts(perceptron(model), input_names(model), labels(model))


def forest(model: Any) -> Forest:
    match kind(model).removesuffix("Classifier").removesuffix("Regressor"):
        case "DecisionTree" | "ExtraTree":
            return averaged([model], model)
        case "RandomForest" | "ExtraTrees":
            return averaged(model.estimators_, model)
        case "GradientBoosting":
            return boosted(model)
        case "HistGradientBoosting":
            return histogram_boosted(model)
        case "MultiOutput":
            return side_by_side([forest(each) for each in model.estimators_])
    raise UnsupportedError(f"a {kind(model)} cannot be read here", ESTIMATORS)


def tree(nodes: Any, values: Floats, first_output: int = 0) -> Tree:
    columns = (nodes.children_left, nodes.children_right, nodes.feature, nodes.threshold, values)
    return Tree(np.column_stack(columns), first_output)


def averaged(members: list[Any], model: Any) -> Forest:
    is_classifier = hasattr(model, "classes_")

    def values(nodes: Any) -> Floats:
        stored: Floats = nodes.value.reshape(nodes.node_count, -1)
        totals = stored.sum(axis=1, keepdims=True)
        # Before version 1.4 a classifier stored counts, and divided them as it predicted.
        return stored / totals if is_classifier and not np.allclose(totals, 1) else stored

    trees = [tree(member.tree_, values(member.tree_)) for member in members]
    start = [0.0] * members[0].tree_.value[0].size
    return Forest(trees, model.n_features_in_, start, len(trees), True, is_classifier)


def boosted(model: Any) -> Forest:
    if model.init not in (None, "zero"):
        raise UnsupportedError("the boosting starts from another model", "fit it without `init`")
    trees = [
        tree(member.tree_, model.learning_rate * member.tree_.value[:, 0], output)
        for stage in model.estimators_
        for output, member in enumerate(stage)
    ]
    inputs = model.n_features_in_
    start = model._raw_predict_init(np.zeros((1, inputs), np.float32))[0].tolist()
    # This classifier gives a score of exactly zero to its second class.
    below_zero = math.nextafter(0, -1)
    return Forest(
        trees, inputs, start, 1, True, hasattr(model, "classes_"), below_zero, is_boosted=True
    )


def histogram_boosted(model: Any) -> Forest:
    if model.is_categorical_ is not None:
        raise UnsupportedError("the model has categorical inputs", "fit it on numbers alone")
    if model.loss in ("poisson", "gamma"):
        raise UnsupportedError(
            f"the `{model.loss}` loss makes the model more than a sum of trees",
            "fit it with `squared_error`",
        )

    def member(nodes: Any, output: int) -> Tree:
        low = np.where(nodes["is_leaf"], -1.0, nodes["left"])
        rest = (nodes[key] for key in ("right", "feature_idx", "num_threshold", "value"))
        return Tree(np.column_stack([low, *rest]), output)

    trees = [
        member(each.nodes, output)
        for stage in model._predictors
        for output, each in enumerate(stage)
    ]
    start = np.ravel(model._baseline_prediction).tolist()
    return Forest(
        trees, model.n_features_in_, start, 1, False, hasattr(model, "classes_"), is_boosted=True
    )


def side_by_side(forests: list[Forest]) -> Forest:
    """One forest from those of each output, which are fitted with the same settings."""
    trees = [
        replace(each, first_output=output)
        for output, forest in enumerate(forests)
        for each in forest.trees
    ]
    return replace(forests[0], trees=trees, start=[forest.start[0] for forest in forests])


def perceptron(model: Any) -> Network:
    if model.activation not in ("relu", "identity") or model.out_activation_ == "exp":
        activation = "exp" if model.out_activation_ == "exp" else model.activation
        raise UnsupportedError(
            f"the network has `{activation}` activations, and only ReLU can be proved",
            'fit it with `activation="relu"`, or export it with skl2onnx to have it searched',
        )
    network = Network(len(model.coefs_[0]), model.coefs_[0].dtype != np.float32)
    *hidden, (weights, biases) = zip(model.coefs_, model.intercepts_, strict=True)
    values = list(range(network.inputs))
    for own_weights, own_biases in hidden:
        values = network.dense(values, own_weights.T, own_biases)
        if model.activation == "relu":
            values = network.step("leak", values, np.zeros(len(values)))
    if model.out_activation_ == "logistic":
        # The first of two classes scores zero, and so wins the tie.
        weights = np.hstack([np.zeros_like(weights), weights])
        biases = np.append(np.zeros_like(biases), biases)
    network.outputs = network.dense(values, weights.T, biases)
    network.is_classifier = hasattr(model, "classes_")
    return network


def steps(pipeline: Any) -> Iterator[Any]:
    """The steps that do something, with those of inner pipelines in their place."""
    for _, step in pipeline.steps:
        if kind(step) == "Pipeline":
            yield from steps(step)
        elif step is not None and step != "passthrough":
            yield step


def scalings(scaler: Any, in_single: bool) -> list[Scaling]:
    """What `scaler` does to rows of doubles, or to rows of `float32`."""
    exact = operations(scaler)
    if not in_single:
        return list(exact)
    # Whether an operand is rounded first depends on the scaler and on the version, so it is asked.
    rows = probes(scaler).astype(np.float32)
    with warnings.catch_warnings(action="ignore"):
        theirs = np.asarray(scaler.transform(rows.copy()))
    for operand_type in (np.float32, np.float64):
        ours, found = rows, list[Scaling](["round_to_single"])
        for name, operand in (item for operation in exact for item in operation.items()):
            stored = np.array(operand, operand_type).astype(float)
            ours = getattr(np, name)(ours, stored).astype(np.float32)
            found += [{name: stored.tolist()}, "round_to_single"]
        if np.array_equal(ours, theirs):
            return found
    raise UnsupportedError(
        f"the rounding of the {kind(scaler)} on float32 rows cannot be reproduced",
        "give the rows as float64, to the pipeline too",
    )


def operations(scaler: Any) -> list[Operation]:
    def centred(centre: Floats | None, scale: Floats | None) -> list[Operation]:
        first: list[Operation] = [] if centre is None else [{"add": (-centre).tolist()}]
        return first if scale is None else [*first, {"divide": scale.tolist()}]

    match kind(scaler):
        case "StandardScaler":
            return centred(scaler.mean_ if scaler.with_mean else None, scaler.scale_)
        case "RobustScaler":
            return centred(scaler.center_, scaler.scale_)
        case "MaxAbsScaler" if not getattr(scaler, "clip", False):
            return centred(None, scaler.scale_)
        case "MinMaxScaler" if not scaler.clip:
            return [{"multiply": scaler.scale_.tolist()}, {"add": scaler.min_.tolist()}]
    raise UnsupportedError(
        f"the pipeline's {kind(scaler)} cannot be read here",
        "put only a StandardScaler, RobustScaler, MinMaxScaler or MaxAbsScaler, without `clip`, "
        "in front of the model",
    )


def probes(model: Any) -> Floats:
    random, shape = np.random.default_rng(1), (PROBES, model.n_features_in_)
    rows: Floats = random.choice([-1, 1, 1], shape) * 10 ** random.uniform(-2, 5, shape)
    return rows


def check_agreement(model: Any, fitted: _native.Fitted) -> None:
    """Part of what is read is private to scikit-learn, and may change from version to version."""
    rows = probes(model)
    with warnings.catch_warnings(action="ignore"):
        theirs = np.asarray(model.predict(rows)).reshape(PROBES, -1)
    ours = np.frombuffer(fitted.library_answers(rows)).reshape(PROBES, -1)
    if hasattr(model, "classes_"):
        agrees = model.classes_[ours.astype(int)] == theirs
    else:
        agrees = abs(ours - theirs) <= 1e-3 * abs(theirs).max(axis=1, keepdims=True)
    # A near tie may fall the other way in another precision, or in another order of summation.
    if agrees.mean() < 0.98:
        raise UnsupportedError(
            f"the {kind(model)} as it was read does not predict what scikit-learn does",
            "export it with skl2onnx, and load that",
        )
