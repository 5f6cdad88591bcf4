"""Arrays and frames get the checks that files get."""

import numpy as np
import pandas as pd
import pytest

import acasxu

COLUMNS = ["rho", "theta", "psi", "v_own", "v_int"]
ROW = [5000.0, 0.3, 3.0, 200.0, 200.0]


@pytest.mark.parametrize(
    ("row", "words"),
    [([5000, 20, 175, 200, 200], "degrees"), ([-0.2, 0.1, 0.4, -0.3, 0.3], "normalised")],
)
def test_rows_in_other_units_are_refused(model, row, words):
    for rows in (np.array([ROW, row]), pd.DataFrame([ROW, row], columns=COLUMNS)):
        with pytest.raises(acasxu.Error, match=words):
            model.predict(rows)
        with pytest.raises(acasxu.Error, match=words):
            acasxu.robustness(model, rows, epsilon=0.01)
        with pytest.raises(acasxu.Error, match=words):
            acasxu.Samples(rows, np.zeros((2, 5)))


def test_a_frame_is_read_as_its_file_would_be():
    oracle = acasxu.oracle("1_1", demo=True)
    names = ["range_nm", "bearing_deg", "heading_deg", "own_speed_mph", "intruder_speed_mph"]
    found = oracle.predict(pd.DataFrame([[3, 0, 90, 150, 300]], columns=names))
    assert np.allclose(found, oracle.predict([[18228.346456692914, 0, np.pi / 2, 220, 440]]))

    frame = pd.DataFrame([ROW], columns=COLUMNS)
    with pytest.raises(acasxu.Error, match="duration"):
        acasxu.simulate("demo", encounters=frame.assign(duration=10))
    frame.loc["Total"] = frame.sum()
    with pytest.raises(acasxu.Error, match="Total"):
        oracle.predict(frame)
    with pytest.raises(acasxu.Error, match="Total"):
        acasxu.simulate("demo", encounters=frame)
    with pytest.raises(acasxu.Error, match="masked"):
        oracle.predict(np.ma.masked_equal([ROW], 0.3))


def test_a_tie_is_a_change_unless_it_is_counted_as_vote_does(request):
    tie = request.path.parents[3] / "tests/fixtures/tables/tie.json"
    choices = [{}, {"ties_unstable": True}, {"ties_stable": True}, {"ties_unstable": False}]
    found = [acasxu.robustness(tie, [[0.6]], epsilon=0.2, **each).robust for each in choices]
    assert found == [0, 0, 1, 1]
