import numpy as np
import pytest
import torch
from torch import nn

import acasxu

UNITS = {"normalised_inputs": False, "normalised_costs": False}


class Written(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.tensor([3e4, 0, 0, 650, 600]))
        self.register_buffer("range", torch.tensor([6e4, 6.3, 6.3, 1100, 1200]))
        self.hidden, self.last = nn.Linear(5, 12), nn.Linear(12, 5, bias=False)
        self.rest = nn.Sequential(nn.BatchNorm1d(12), nn.ReLU(), nn.Dropout())

    def forward(self, x):
        x = torch.relu(self.hidden((x - self.mean) / self.range))
        return self.last(self.rest(x)) * 3


class Skipping(Written):
    def forward(self, x):
        return self.last(self.hidden(x).relu()) + x


def answers(module, rows):
    return np.array(module(torch.tensor(rows.tolist())).tolist())


def test_a_module_gives_its_own_costs_and_is_proved(samples):
    torch.manual_seed(1)
    module = Written()
    answers(module, samples.inputs)
    model = acasxu.load(module.eval(), **UNITS)
    expected = answers(module, samples.inputs)
    assert np.allclose(model.predict(samples.inputs), expected, atol=1e-5)
    assert acasxu.verify(model, acasxu.Property(f"COC < {expected.max() + 10}"))
    assert acasxu.verify(model, acasxu.Property(f"COC < {expected[:, 0].mean()}")).witness


def test_a_proof_allows_for_the_rounding_of_batch_normalisation():
    linear, norm = nn.Linear(5, 5, bias=False), nn.BatchNorm1d(5)
    nn.init.eye_(linear.weight)
    norm.running_mean += 1e4
    nn.init.constant_(norm.bias, 1e4)
    module = nn.Sequential(linear, norm).eval()
    for theta in np.linspace(0.1, 0.2, 7):
        row = [1000.0, theta, 0.0, 200.0, 200.0]
        cost = answers(module, np.array([row]))[0, 1]
        box = dict(zip(acasxu.INPUTS, row, strict=True))
        for side in "<>":
            excluded = acasxu.Property(f"WL {side} {cost}", box)
            assert not acasxu.verify(acasxu.load(module, **UNITS), excluded, node_budget=100)


def test_after_a_softmax_the_highest_wins(samples):
    torch.manual_seed(1)
    module = nn.Sequential(Written(), nn.LogSoftmax(dim=1)).eval()
    advisories = acasxu.load(module, **UNITS).advise(samples.inputs)
    assert np.mean(advisories == answers(module, samples.inputs).argmax(axis=1)) > 0.999


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (Written(), "eval"),
        (Skipping().eval(), "no plain chain"),
        (nn.Sequential(nn.Linear(5, 5), nn.Tanh()), "tanh"),
        (nn.Sequential(nn.Linear(5, 5), nn.Softmax(dim=0)), "softmax"),
        (nn.Sequential(nn.Linear(5, 5), nn.Softmax(dim=1), nn.Linear(5, 5)), "softmax"),
    ],
)
def test_anything_else_is_refused(module, cause):
    with pytest.raises(acasxu.InvalidError, match=cause):
        acasxu.load(module)
