"""Predicting with networks of each width, from Python, beside ONNX Runtime. It prints a table."""

import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from feature_cases import by_runtime, seconds
from features import line, shown
from learning_peer import MEANS, RANGES

import acasxu

WIDTHS = [16, 32, 64, 128, 400, 1024]

# A way to predict, and the rows in the units that it takes.
Side = tuple[Callable[[Any], object], Any]


def random_network(width: int) -> onnx.ModelProto:
    """With these weights, about half of the neurons fire."""
    make, random = onnx.helper, np.random.default_rng(width)
    nodes, weights = [], []
    for layer, shape in enumerate(itertools.pairwise([5, width, width, width, 5])):
        values = random.normal(0, (2 / shape[0]) ** 0.5, shape).astype("f4")
        weights.append(onnx.numpy_helper.from_array(values, f"weights{layer}"))
        nodes.append(make.make_node("MatMul", [f"in{layer}", f"weights{layer}"], [f"sum{layer}"]))
        nodes.append(make.make_node("Relu", [f"sum{layer}"], [f"in{layer + 1}"]))
    first, last = (
        make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", 5])
        for name in ("in0", "sum3")
    )
    graph = make.make_graph(nodes[:-1], "random", [first], [last], weights)
    return make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)])


def nanoseconds_a_row(side: Side, size: int, count: int) -> float:
    predict, rows = side
    batches = np.split(rows[: size * count], count)
    return 1e9 * (seconds(lambda: list(map(predict, batches))) or 0) / (size * count)


def main() -> None:
    most = 2000 if int(sys.argv[1]) else 200_000
    normalised = np.random.default_rng(0).uniform(-0.3, 0.5, (most, 5)).astype("f4")
    physical = normalised * RANGES + MEANS
    pairs: list[list[Side]] = []
    for width in WIDTHS:
        onnx.save(random_network(width), "width.onnx")
        ours = acasxu.load(
            "width.onnx",
            input_order=acasxu.INPUTS,
            advisory_order=acasxu.ADVISORIES,
            outputs="costs",
            normalised_inputs=True,
        )
        pairs.append([(ours.predict, physical), (by_runtime("width.onnx"), normalised)])

    print(line(["Rows in a batch", "", *(f"{width:,}" for width in WIDTHS)]))
    print(line(["---"] * (2 + len(WIDTHS))))
    for size, count in (1, 200), (1000, most // 10_000 + 1), (most, 1):
        # The sides take turns, since the machine's speed drifts.
        found = [[nanoseconds_a_row(side, size, count) for side in pair] for pair in pairs]
        for name, times in zip(["Ours", "ONNX Runtime"], zip(*found, strict=True), strict=True):
            print(line([f"{size:,}", name, *(shown([time]) for time in times)]))


if __name__ == "__main__":
    main()
