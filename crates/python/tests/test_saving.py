"""A network is saved and pickled as trees are."""

import pickle
from pathlib import Path

import pytest

import acasxu

NETWORK = Path(__file__).parents[3] / "tests/fixtures/models/dense.nnet"
ROWS = [[9000.0, 0.3, -2.0, 400.0, 700.0], [100.0, -3.0, 1.0, 1100.0, 20.0]]


@pytest.fixture
def network():
    return acasxu.load(NETWORK, region="2_9")


def test_a_pickled_network_is_the_same(network):
    copy = pickle.loads(pickle.dumps(network))
    assert (copy.kind, copy.region) == ("network", "2_9")
    assert (copy.predict(ROWS) == network.predict(ROWS)).all()


@pytest.mark.filterwarnings("ignore:.*another program")
@pytest.mark.parametrize("name", ["saved.acasxu", "saved.onnx", "saved.nnet"])
def test_a_saved_network_is_the_same(network, name):
    network.save(name)
    copy = acasxu.load(name)
    assert copy.region == "2_9"
    assert (copy.predict(ROWS) == network.predict(ROWS)).all()
