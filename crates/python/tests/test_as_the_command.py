"""Each function gives what its command gives."""

import io
from pathlib import Path

import numpy as np
import pandas
import pytest

import acasxu


@pytest.fixture
def file(model, near):
    model.save("model.acasxu")
    near.save("near.toml")
    return "model.acasxu"


def timeless(record):
    return {key: value for key, value in record.items() if "second" not in key}


def test_predict(command, model, file, samples):
    frame = samples[:50].to_pandas()[list(acasxu.INPUTS)].astype(float)
    frame.to_csv("rows.csv", index=False)
    printed = pandas.read_csv(io.StringIO(command("predict", file, "rows.csv")), dtype=object)
    assert np.array_equal(printed[list(acasxu.ADVISORIES)].astype(float), model.predict(frame))
    assert list(printed.advisory) == [acasxu.ADVISORIES[each] for each in model.advise(frame)]


def test_verify(command, file, near):
    printed = command("verify", file, "--json")["verdicts"]
    assert [timeless(each.to_dict()) for each in acasxu.verify(file)] == list(
        map(timeless, printed)
    )
    [printed] = command("verify", file, "-p", "near.toml", "--json")["verdicts"]
    assert timeless(acasxu.verify(file, near).to_dict()) == timeless(printed)
    assert printed["witness"]["oracle_violates"] is not None


def test_violations(command, file, near):
    command("verify", file, "-p", "near.toml", "--boxes", "boxes.csv")
    printed = np.loadtxt("boxes.csv", delimiter=",", skiprows=1, usecols=range(1, 11), ndmin=2)
    found = acasxu.violations(file, near)
    assert found.complete and len(found.boxes) > 0
    assert np.array_equal(found.boxes.reshape(-1, 10), printed)
    assert (acasxu.load(file).advise(found.sample(500)) != acasxu.ADVISORIES.index("SR")).all()


def test_range(command, file):
    sides = ["--box", "rho=250..", "--box", "psi=179deg..181deg"]
    printed = command("range", file, "COC - SR", *sides, "--json")["ranges"]
    box = {"rho": (250, None), "psi": ("179deg", "181deg")}
    with pytest.warns(acasxu.AssumptionWarning, match="class scores"):
        found = acasxu.output_range(file, "COC - SR", box=box)
    assert [each.to_dict() for each in found] == printed


def test_repair(command, file, near):
    printed = command("repair", file, "-p", "near.toml", "-o", "theirs.acasxu", "--json")
    with pytest.warns(acasxu.AssumptionWarning, match="overrides the oracle"):
        repaired = acasxu.repair(file, near)
    repaired.save("ours.acasxu")
    assert Path("ours.acasxu").read_bytes() == Path("theirs.acasxu").read_bytes()
    assert repaired.changes.to_dict().items() <= printed.items()
    assert acasxu.verify(repaired, near)


def test_robustness(command, file, samples):
    frame = samples[:60].to_pandas()[[*acasxu.INPUTS, "advisory"]]
    frame.astype(dict.fromkeys(acasxu.INPUTS, float)).to_csv("rows.csv", index=False)
    printed = command(
        "robustness", file, "rows.csv", "--epsilon", "rho=20kft,theta=45deg", "--json"
    )
    epsilon = {"rho": "20kft", "theta": "45deg"}
    for given in (file, acasxu.load(file)):
        found = acasxu.robustness(given, frame, frame.advisory, epsilon=epsilon)
        outcomes = [row.outcome for row in found.rows]
        for outcome in ("robust", "fragile", "vulnerable", "broken"):
            assert getattr(found, outcome) == outcomes.count(outcome) == printed[outcome]
    assert printed["robust"] > 0 and printed["fragile"] > 0


def test_simulate(command):
    flags = ["--count", "60", "--noise", "rho=50ft", "--delay", "2", "--seed", "4", "-o", "a.svg"]
    printed = command("simulate", "demo", "--encounters", "wide", *flags, "--json")["simulations"]
    found = acasxu.simulate("demo", encounters="wide", count=60, noise={"rho": 50}, delay=2, seed=4)
    assert [each.to_dict() for each in found] == printed
    assert found.plot().svg() == Path("a.svg").read_text()


def test_plot(command, file):
    command("plot", file, "--label", "trees", "--psi", "90deg", "--resolution", "40", "-o", "a.svg")
    picture = acasxu.plot(file, labels=["trees"], psi="90deg", resolution=40)
    assert picture._repr_svg_() == Path("a.svg").read_text()


def test_run_sample_train_and_evaluate(command, model, samples):
    keys = {"model.paper.trees": 8, "model.paper.depth": 5}
    flags = [f"--set={key}={value}" for key, value in keys.items()]
    command("evaluate", "--demo", "--regions=3_3", "--samples=6000", "--out=theirs", *flags)
    lines = []
    options = {"regions": ["3_3"], "samples": 6e3, "out": "ours", "set": keys, "demo": True}
    ours = acasxu.run(stage="evaluate", progress=lines.append, **options)
    theirs = acasxu.results("theirs")
    assert [each.sha256 for each in ours.models] == [each.sha256 for each in theirs.models]
    assert any("train paper 3_3" in line for line in lines)

    model.save("alone.acasxu")
    assert Path("alone.acasxu").read_bytes() == Path("theirs", theirs.models[0].file).read_bytes()
    assert (
        acasxu.evaluate(ours.policy("paper")["3_3"], samples.test).accuracy
        == theirs.models[0].accuracy
    )
