"""A fitted model answers as its library does, at its thresholds too."""

import numpy as np
import pandas
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from skl2onnx import to_onnx
from sklearn import ensemble, preprocessing, tree
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

import acasxu

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

FOREST = {"n_estimators": 4, "max_depth": 5, "random_state": 1}
CLASSIFIERS = [
    XGBClassifier(**FOREST),
    LGBMClassifier(**FOREST, verbose=-1),
    CatBoostClassifier(**FOREST, verbose=False, allow_writing_files=False),
    tree.DecisionTreeClassifier(max_depth=6),
    ensemble.RandomForestClassifier(**FOREST),
    ensemble.ExtraTreesClassifier(**FOREST),
    ensemble.GradientBoostingClassifier(**FOREST),
    ensemble.HistGradientBoostingClassifier(max_iter=4),
    GridSearchCV(tree.DecisionTreeClassifier(), {"max_depth": [3, 5]}, cv=2),
    make_pipeline(preprocessing.StandardScaler(), ensemble.RandomForestClassifier(**FOREST)),
    make_pipeline(preprocessing.MinMaxScaler(), XGBClassifier(**FOREST)),
    make_pipeline(preprocessing.RobustScaler(), LGBMClassifier(**FOREST, verbose=-1)),
]
REGRESSORS = [
    ensemble.RandomForestRegressor(**FOREST),
    MultiOutputRegressor(ensemble.GradientBoostingRegressor(**FOREST)),
    MultiOutputRegressor(ensemble.HistGradientBoostingRegressor(max_iter=4)),
]


@pytest.fixture(scope="module")
def data():
    samples = acasxu.sample("1_1", 40_000, demo=True)
    each = [np.flatnonzero(samples.advisories == advisory)[:300] for advisory in range(5)]
    rows = samples[np.concatenate(each)]
    return rows.inputs.astype(float), rows.costs.astype(float), rows.advisories


def corners(model):
    """Inputs at the last float on either side of many thresholds."""
    boxes = acasxu.violations(model, acasxu.Property("advisory is COC"), node_budget=500).boxes[
        :300
    ]
    assert len(boxes) > 0
    ends = [boxes[..., 0], boxes[..., 1]]
    return np.vstack([*ends, np.nextafter(ends[0], -np.inf), np.nextafter(ends[1], np.inf)])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("library", CLASSIFIERS, ids=lambda each: repr(each)[:40])
def test_a_classifier_gives_its_own_classes(data, library):
    inputs, _, advisories = data
    model = acasxu.load(library.fit(inputs, advisories))
    rows = np.vstack([inputs, corners(model)])
    assert np.array_equal(model.advise(rows), np.ravel(library.predict(rows)))


@pytest.mark.parametrize("library", REGRESSORS, ids=lambda each: repr(each)[:40])
def test_a_regressor_gives_its_own_bits(data, library):
    inputs, costs, _ = data
    model = acasxu.load(library.fit(inputs, costs))
    rows = np.vstack([inputs, corners(model)])
    assert np.array_equal(model.predict(rows), library.predict(rows))


@pytest.mark.parametrize("classes", [["SL", "COC"], ["WR", "SR", "COC"]])
@pytest.mark.parametrize("library", [CLASSIFIERS[4], CLASSIFIERS[6]], ids=["forest", "boosting"])
def test_names_of_inputs_and_classes_are_believed(data, library, classes):
    inputs, _, advisories = data
    frame = pandas.DataFrame(inputs, columns=acasxu.INPUTS)[
        ["psi", "v_int", "rho", "v_own", "theta"]
    ]
    model = acasxu.load(library.fit(frame, np.array(classes)[advisories % len(classes)]))
    assert [acasxu.ADVISORIES[each] for each in model.advise(inputs)] == list(
        library.predict(frame)
    )


def test_one_model_of_derived_inputs_serves_all_regions(data):
    rho, theta, psi, v_own, v_int = data[0].T
    frame = pandas.DataFrame({"x": rho * np.cos(theta), "y": rho * np.sin(theta), "psi": psi})
    frame = frame.assign(v_own=v_own, v_int=v_int, previous=np.arange(len(rho)) % 5, tau=0)
    library = tree.DecisionTreeClassifier(max_depth=8).fit(frame, (data[2] + frame.previous) % 5)
    model = acasxu.load(library)
    with pytest.raises(acasxu.InvalidError, match="region"):
        model.predict(data[0][:7])
    placed = model.in_region("3_1")
    assert np.array_equal(placed.advise(data[0]), library.predict(frame.assign(previous=2)))
    assert acasxu.simulate(model, count=3)[0].count == 3


def test_names_that_contradict_their_places_are_refused(data):
    frame = pandas.DataFrame(data[0], columns=["id", "bearing", "heading", "mine", "theirs"])
    with pytest.raises(acasxu.InvalidError, match="id"):
        acasxu.load(tree.DecisionTreeClassifier(max_depth=3).fit(frame, data[2]))


def test_other_units_are_refused_until_they_are_stated(data):
    metric = data[0] * [0.3048, 180 / np.pi, 180 / np.pi, 0.3048, 0.3048]
    library = tree.DecisionTreeClassifier(max_depth=7, random_state=1).fit(metric, data[2])
    with pytest.raises(acasxu.InvalidError, match="--input-units m,deg,deg,m/s,m/s"):
        acasxu.verify(library, "phi3")
    model = acasxu.load(library, input_units=["m", "deg", "deg", "m/s", "m/s"])
    assert (model.predict(data[0]).argmin(axis=1) == library.predict(metric)).all()


def test_a_perceptron_behind_a_scaler_is_proved(data):
    inputs, _, advisories = data
    network = MLPClassifier((8,), max_iter=100, learning_rate_init=0.03, random_state=1)
    library = make_pipeline(preprocessing.StandardScaler(), network).fit(inputs, advisories)
    model = acasxu.load(library)
    assert np.array_equal(model.advise(inputs), library.predict(inputs))
    around = zip(acasxu.INPUTS, inputs[0] - 0.001, inputs[0] + 0.001, strict=True)
    same = f"advisory is {acasxu.ADVISORIES[model.advise(inputs[0])]}"
    assert acasxu.verify(model, acasxu.Property(same, {name: ends for name, *ends in around}))
    assert acasxu.verify(model, acasxu.Property(same)).witness


def test_a_model_proto_is_read_as_its_file_is(data):
    library = ensemble.RandomForestClassifier(**FOREST).fit(data[0], data[2])
    proto = to_onnx(library, data[0][:1].astype(np.float32))
    with open("model.onnx", "wb") as file:
        file.write(proto.SerializeToString())
    assert np.array_equal(
        acasxu.load(proto).predict(data[0]), acasxu.load("model.onnx").predict(data[0])
    )


def test_robustness_takes_any_inputs_and_classes():
    library = tree.DecisionTreeClassifier().fit([[0, 7], [10, 7]], ["low", "high"])
    found = acasxu.robustness(
        library, [[1, 0], [4.5, 0], [9, 0]], ["low"] * 3, epsilon=1, radius=True
    )
    assert [row.outcome for row in found.rows] == ["robust", "fragile", "vulnerable"]
    assert found.rows[0].radius == pytest.approx((4, 4)) and found.rows[1].witness[0] > 5


class Backwards(tree.DecisionTreeClassifier):
    def predict(self, inputs):
        return 4 - super().predict(inputs)


def test_what_cannot_be_read_is_refused_with_a_fix(data):
    inputs, _, advisories = data
    patched = tree.DecisionTreeClassifier(max_depth=4).fit(inputs, advisories)
    patched.predict = lambda rows: np.ones(len(rows))
    squares = make_pipeline(preprocessing.PolynomialFeatures(), tree.DecisionTreeClassifier())
    for model, cause in [
        (XGBClassifier(), "not fitted"),
        (ensemble.RandomForestClassifier(), "not fitted"),
        (LogisticRegression(max_iter=2).fit(inputs, advisories), "LogisticRegression"),
        (Backwards().fit(inputs, advisories), "custom Backwards"),
        (patched, "does not predict"),
        (squares.fit(inputs, advisories), "PolynomialFeatures"),
        (42, "not a model"),
    ]:
        with pytest.raises(acasxu.InvalidError, match=cause) as caught:
            acasxu.load(model)
        assert caught.value.fix
