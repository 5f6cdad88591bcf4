"""The closed loop: guards, equipped intruders and proofs."""

import numpy as np
import pytest

import acasxu


def never_alerts(rows):
    return np.zeros(len(rows))


def test_a_guard_and_an_equipped_intruder_each_save_a_policy_that_never_alerts():
    plain, guarded = acasxu.simulate(never_alerts, count=30, v_own=(500, 600), guard=1000)
    assert (plain.nmacs, guarded.nmacs, guarded.guard["stepped_in"]) == (30, 0, 30)
    assert guarded.model == "never_alerts+guard" and plain.guard is None
    assert acasxu.simulate(never_alerts, count=30, v_int=800, intruder="demo")[0].nmacs < 5


def test_reach_proves_a_guard_and_refutes_a_policy_that_never_alerts():
    assert acasxu.reach(never_alerts, guard="300m")
    found = acasxu.reach(never_alerts, v_own=900, v_int=(900, 910), timeout=60)
    assert not found and found.verdict == "violated" and found.cells[0].collision["v_own"] == 900
    assert "collides, 100%" in found.plot().svg()
    found = acasxu.reach(never_alerts, v_own=900, v_int=900, vertical=True)
    assert found.vertical and found.cells[0].collision["tau"] > 0
    with pytest.raises(acasxu.InvalidError, match="510"):
        acasxu.reach("demo", guard=100)
