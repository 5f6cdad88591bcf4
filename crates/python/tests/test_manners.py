"""It behaves as a Python library should."""

import _thread
import math
import multiprocessing
import pickle
import signal
import threading
import typing

import numpy as np
import pandas
import pytest

import acasxu

ROW = [5000.0, 0.3, 3.1, 200.0, 200.0]


@pytest.mark.parametrize(
    "inputs",
    [
        np.zeros((3, 4)),
        np.zeros((2, 2, 5)),
        np.zeros(10),
        7,
        None,
        [[*ROW[:4], math.nan]],
        [ROW] * 70_000 + [[math.inf, *ROW[1:]]],
        [ROW, ROW[:2]],
        [["a"] * 5],
        np.ones((1, 5), complex),
        pandas.DataFrame([ROW], columns=["rho", "theta", "psi", "v_own", "speed"]),
    ],
    ids=lambda each: repr(each)[:20],
)
def test_wrong_inputs_are_a_value_error(model, inputs):
    with pytest.raises(ValueError, match="fix: "):
        model.predict(inputs)


def test_arrays_may_have_any_layout(model, samples):
    rows = np.tile(samples.inputs, (12, 1))
    expected = np.tile(model.predict(samples.inputs), (12, 1))
    assert np.array_equal(model.predict(np.asfortranarray(rows, ">f8")), expected)
    assert np.array_equal(model.predict(rows[::-7]), expected[::-7])
    assert np.array_equal(model.predict(rows[3].tolist()), expected[3])
    assert model.predict(np.empty((0, 5))).shape == (0, 5)


def test_a_frame_is_matched_by_names_and_units():
    oracle = acasxu.oracle("1_1", demo=True)
    named = {"id": "a", "V_int": 200, "psi (deg)": 90, "v_own": 200, "ρ": 5000, "theta": 0.3}
    expected = oracle.predict([5000, 0.3, math.pi / 2, 200, 200])
    assert np.array_equal(oracle.predict(pandas.DataFrame([named])), [expected])
    assert np.array_equal(oracle.predict(pandas.Series(named)), expected)


def test_errors_have_a_type_a_place_and_a_fix(model):
    with open("cut.json", "w") as file:
        file.write('{"learner": {')
    for call, kind, cause in [
        (lambda: acasxu.load("none.json"), OSError, "none.json"),
        (lambda: acasxu.load("cut.json"), acasxu.DamagedError, "cut.json"),
        (lambda: acasxu.oracle("9_9"), ValueError, "9_9"),
        (lambda: acasxu.verify(model, "phi77"), ValueError, "phi77"),
        (lambda: acasxu.verify(model, "phi3", timout=1), ValueError, "timout"),
        (lambda: acasxu.verify(model, "phi3", timeout=math.nan), ValueError, "length of time"),
        (lambda: acasxu.Property("advisory is up"), ValueError, "up"),
        (lambda: acasxu.Property("COC < 1", {"rho": (5, 1)}), ValueError, "^rho from 5 to 1"),
        (lambda: acasxu.sample("1_1", 1e15, demo=True), acasxu.TooLargeError, "samples"),
        (lambda: acasxu.sample("1_1", -1, demo=True), ValueError, "count"),
        (lambda: acasxu.train(acasxu.Samples([ROW], [ROW]), tres=1), ValueError, "trees"),
        (lambda: acasxu.simulate(model), ValueError, "one region"),
        (lambda: acasxu.simulate({"3_3": model}), ValueError, "1_1"),
        (lambda: acasxu.plot(model, colour="red"), ValueError, "colour"),
        (lambda: acasxu.repair(acasxu.oracle("1_1", demo=True)), acasxu.UnsupportedError, "trees"),
    ]:
        with pytest.raises(kind, match=cause) as caught:
            call()
        assert isinstance(caught.value, acasxu.Error) and caught.value.fix, cause
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_only_a_verdict_that_holds_is_true(model, near):
    violated = acasxu.verify(model, near)
    unknown = acasxu.verify(acasxu.oracle("3_3", demo=True), "phi1", node_budget=10)
    assert [violated.verdict, unknown.verdict] == ["violated", "unknown"]
    assert not violated and not unknown and not acasxu.verify(model, ["phi1", near])
    assert acasxu.verify(model, ["phi1"]) and not acasxu.verify(model, [])
    assert np.array_equal(model.predict(violated.witness.input), violated.witness.output)


def test_results_have_what_their_types_declare_and_show_themselves(model, samples, near):
    verdicts = acasxu.verify(model, [near, acasxu.Property("COC < 9", name="<b>")])
    flights = acasxu.simulate("demo", count=5)
    found = acasxu.search(lambda rows: np.zeros(len(rows)), count=100)
    ranges = acasxu.output_range(acasxu.train(samples, objective="costs", trees=1, depth=2))
    stable = acasxu.robustness(model, [ROW], epsilon=1)
    for result in [
        *(model, samples, verdicts[0], verdicts[0].witness, flights[0], found[0], ranges[0]),
        *(found[0].collisions[0], stable, stable.rows[0], acasxu.evaluate(model, samples)),
        *(acasxu.violations(model, near), acasxu.repair(model, "phi1").changes),
    ]:
        declared = [name for name in typing.get_type_hints(type(result)) if name[0] != "_"]
        assert declared and [name for name in declared if not hasattr(result, name)] == []
        assert "object at" not in repr(result)
    assert list(verdicts.to_pandas()["property"]) == ["near", "<b>"]
    assert "&lt;b&gt;" in verdicts._repr_html_() and "violated" in repr(verdicts)


def test_a_function_flies_as_the_models_that_it_asks():
    oracles = {
        f"{p}_{t}": acasxu.oracle(f"{p}_{t}", demo=True) for p in range(1, 6) for t in range(1, 10)
    }
    threads, sizes = set(), []

    def costs(rows, region, previous, tau):
        assert region == f"{previous + 1}_{[0, 1, 5, 10, 20, 40, 60, 80, 100].index(tau) + 1}"
        threads.add(threading.get_ident())
        sizes.append(len(rows))
        return oracles[region].predict(rows)

    def advisories(rows, region):
        return oracles[region].advise(rows)

    flown = acasxu.simulate("demo", oracles, costs, advisories, encounters="vertical", count=40)
    assert [each.model for each in flown] == ["demo", "demo (2)", "costs", "advisories"]
    assert len({(each.alert_seconds, each.worst[0]["closest"]) for each in flown}) == 1
    assert threads == {threading.get_ident()} and max(sizes) > 1


def test_a_policy_that_fails_ends_the_flights():
    with pytest.raises(ZeroDivisionError):
        acasxu.simulate(lambda rows: 1 / 0)
    for wrong in (lambda rows: rows[:, :2], lambda rows: rows[:, 0], lambda rows: rows * math.nan):
        with pytest.raises(ValueError, match="fix: "):
            acasxu.simulate(wrong, count=10)


def test_collisions_and_arrays_can_be_flown():
    def blind(rows):
        return np.zeros(len(rows))

    collisions = acasxu.search(blind, count=200, v_own=(100, 300))[0].collisions
    assert all(100 <= each.v_own <= 300 for each in collisions)
    for given in (collisions, collisions.to_pandas()):
        assert acasxu.simulate(blind, encounters=given)[0].nmacs == len(collisions) > 0
    head_on, abreast = [9000, 0, math.pi, 300, 300], [9000, 1.5, 0, 300, 300]
    assert acasxu.simulate(blind, encounters=[head_on, abreast, head_on])[0].nmacs == 2


@pytest.fixture
def heeded_ctrl_c():
    """A shell starts its background jobs with Ctrl-C ignored, and Python keeps it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("heeded_ctrl_c")
def test_ctrl_c_stops_a_search_while_other_threads_run():
    oracle = acasxu.oracle("3_3", demo=True)
    # The timer cannot fire unless the GIL is released, and nothing else ends this search.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        acasxu.verify(oracle, "phi1", timeout=math.inf, node_budget=10**15)
    assert oracle.predict(ROW).shape == (5,)


def verdict_on(model):
    return acasxu.verify(model, "phi1").verdict, len(model.predict([ROW] * 5000))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_takes_a_pickled_model(model):
    expected = verdict_on(model)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(verdict_on, [model]).get(timeout=120) == expected
