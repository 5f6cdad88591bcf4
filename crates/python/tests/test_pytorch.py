import copy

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


class Graph(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.first, self.second, self.last = nn.Linear(5, 6), nn.Linear(6, 6), nn.Linear(8, 5)
        self.conv, self.norm = nn.Conv1d(1, 2, 3, stride=2, padding=1), nn.BatchNorm1d(2)
        self.prelu, self.relu = nn.PReLU(6), nn.ReLU(inplace=True)
        nn.init.uniform_(self.prelu.weight, -1, 1)
        self.steps = forward

    def forward(self, x):
        x = x / torch.tensor([6e4, 6.3, 6.3, 1100, 1200])
        return self.last(torch.cat([self.steps(self, x), x[:, 1:5:2]], dim=1))


def residual(own, x):
    hidden = nn.functional.leaky_relu(own.first(x), 0.2)
    return own.prelu(own.second(hidden).clamp(max=0.1) - hidden)


def in_place(own, x):
    hidden = alias = own.first(x)
    hidden += own.second(own.relu(hidden))
    return 1 - nn.functional.relu6(hidden * 20) + alias


def sliding(own, x):
    hidden = own.norm(own.conv(x.view(x.size(0), 1, -1)))
    return -nn.functional.hardtanh(hidden, -0.1, 0.2).transpose(1, 2).flatten(1).abs()


def untraceable(own, x):
    return own.first(x) + (5 if isinstance(x, torch.Tensor) else 0)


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


@pytest.mark.parametrize("forward", [residual, in_place, sliding])
def test_a_piecewise_linear_graph_gives_its_own_costs_and_is_proved(forward, samples):
    torch.manual_seed(1)
    module = Graph(forward).eval()
    model, expected = acasxu.load(module, **UNITS), answers(module, samples.inputs)
    assert np.allclose(model.predict(samples.inputs), expected, atol=1e-4)
    (found,) = acasxu.output_range(model, "COC", node_budget=1000)
    assert found.bounds[0] <= expected[:, 0].min() <= expected[:, 0].max() <= found.bounds[1]
    highest = answers(module, found.highest_at[None])[0, 0]
    for spare, verdict in [(0.01, "holds"), (-0.01, "violated")]:
        assert acasxu.verify(model, acasxu.Property(f"COC < {highest + spare}")).verdict == verdict


def test_two_modules_are_compared(tmp_path):
    torch.manual_seed(1)
    old = nn.Sequential(nn.Linear(2, 8), nn.LeakyReLU(), nn.Linear(8, 1))
    new = copy.deepcopy(old)
    new[2].bias.data += 0.1
    query = tmp_path / "close.vnnlib"
    for tolerance, verdict in [(0.101, "holds"), (0.099, "violated")]:
        query.write_text(
            "(declare-network f (declare-input X real [2]) (declare-output Y real [1]))"
            "(declare-network g (declare-input A real [2]) (declare-output B real [1]))"
            "(assert (and (>= X[0] 0) (>= X[1] 0) (<= (+ X[0] X[1]) 3)))"
            f"(assert (and (== X[0] A[0]) (== X[1] A[1]) (> B[0] (+ Y[0] {tolerance}))))"
        )
        assert acasxu.verify({"f": old, "g": new}, query, raw=True).verdict == verdict
    with pytest.raises(acasxu.InvalidError, match="no model is given"):
        acasxu.verify(old, query, raw=True)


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
        (Graph(lambda own, x: own.first(x) * own.first(x)).eval(), "of two values"),
        (Graph(untraceable).eval(), "as it was traced"),
        (nn.Sequential(nn.Linear(5, 5), nn.Tanh()), "tanh"),
        (nn.Sequential(nn.Linear(5, 5), nn.Softmax(dim=0)), "softmax"),
        (nn.Sequential(nn.Linear(5, 5), nn.Softmax(dim=1), nn.Linear(5, 5)), "softmax"),
    ],
)
def test_anything_else_is_refused(module, cause):
    with pytest.raises(acasxu.InvalidError, match=cause):
        acasxu.load(module)
