"""Whole policies, functions, and every flag of a command as a keyword."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import acasxu
from acasxu import _flights, _keywords, _reach, _verdicts


def cautious(inputs):
    return np.where(inputs[:, 0] < 20_000, 4, 0)


def test_a_function_is_an_oracle_and_a_model():
    samples = acasxu.sample("1_1", 2e2, oracle=cautious, reject=[])
    assert np.array_equal(samples.advisories, cautious(samples.inputs))
    assert acasxu.evaluate(cautious, 300, oracle=cautious, region="1_1").accuracy == 1
    assert acasxu.verify(cautious, "phi9", node_budget=500).verdict == "violated"


def test_a_whole_policy():
    small = {"model.paper.trees": 3, "model.paper.depth": 3}
    acasxu.run(stage="train", demo=True, regions=["1_1", "3_3"], samples=1500, set=small)
    with pytest.warns(acasxu.AssumptionWarning, match="overrides the oracle"):
        repaired = acasxu.repair("paper", output="mended/")
    assert list(repaired) == ["1_1", "3_3"] and repaired["3_3"].verdicts
    verdicts = acasxu.verify("mended", proof="proofs")
    assert verdicts and len(verdicts) == 10 and Path("proofs/3_3/phi9.proof").exists()
    assert [each.region for each in acasxu.evaluate(repaired, 500)] == ["1_1", "3_3"]
    assert [each.trees for each in acasxu.inspect("paper")] == [3, 3]
    assert acasxu.run(stage="train", last=True, dry_run=True)[-1] == "Everything is up to date."
    with pytest.raises(acasxu.InvalidError, match="`proofs`"):
        acasxu.verify("paper", proofs="a slip")


# These only print, or they run the pipeline, which `run` does.
OF_THE_COMMAND = {"json", "threads", "help", "samples", "set", "last", "dry_run", "force", "demo"}
OF_THE_COMMAND |= {"fail_on_violation"}


@pytest.mark.parametrize(
    ("command", "functions", "keywords"),
    [
        ("verify", [acasxu.verify], _verdicts.Verifying),
        ("range", [acasxu.output_range], _verdicts.Choosing),
        ("repair", [acasxu.repair], _keywords.Budget),
        ("robustness", [acasxu.robustness], _keywords.Budget),
        ("evaluate", [acasxu.evaluate], _keywords.Opening),
        ("convert", [acasxu.convert], _keywords.Opening),
        ("simulate", [acasxu.simulate, acasxu.search], _flights.Flying),
        ("reach", [acasxu.reach], _reach.Reaching),
        ("run", [acasxu.run], dict),
    ],
)
def test_every_flag_is_a_keyword(command, functions, keywords):
    main = "import sys; from acasxu._command import main; sys.exit(main())"
    text = subprocess.check_output([sys.executable, "-c", main, command, "--help"], text=True)
    flags = {
        flag.replace("-", "_") for flag in re.findall(r"(?m)^ {2,6}(?:-\w, )?--([\w-]+)", text)
    }
    taken = {name for each in functions for name in each.__annotations__}
    taken |= set(getattr(keywords, "__annotations__", ()))
    unused = {"search", "region", "regions"} if command in ("simulate", "reach") else set()
    assert len(flags) > 5 and flags - taken - OF_THE_COMMAND - unused == set()
