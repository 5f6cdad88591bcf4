"""Write seeded random ONNX graphs, and what ONNX Runtime computes for each.

The operators are those that the reader takes for piecewise linear graphs, in every spelling and on
any axis, so that many graphs look like those and are not.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

FOLDER, COUNT = Path(sys.argv[1]), int(sys.argv[2])

# The name of a value, and its shape.
Value = tuple[str, list[int]]


class Graph:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.opset = self.pick([9, 11, 12, 13, 14, 17, 21])
        self.type = self.pick([np.float32] * 4 + [np.float64])
        self.nodes: list[NodeProto] = []
        self.stored: list[TensorProto] = []

    def pick(self, choices: list[Any]) -> Any:
        return choices[self.random.integers(len(choices))]

    def constant(self, array: Any) -> str:
        self.stored.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.stored)}"))
        return str(self.stored[-1].name)

    def weights(self, *shape: int, least: float | None = None) -> str:
        drawn = self.random.normal(0, 0.7, shape)
        return self.constant(np.array(drawn if least is None else abs(drawn) + least, self.type))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def with_axes(self, operator: str, name: str, axes: list[int]) -> str:
        if self.opset < 13:
            return self.node(operator, name, axes=axes)
        return self.node(operator, name, self.constant(axes))

    def product(self, name: str, shape: list[int]) -> Value:
        width = self.pick([1, 2, 3, 4])
        how = self.pick(["right", "right", "left"] + ["gemm"] * 3 * (len(shape) == 2))
        if how == "right":
            return self.node("MatMul", name, self.weights(shape[-1], width)), [*shape[:-1], width]
        if how == "left":
            at = max(len(shape) - 2, 0)
            product = self.node("MatMul", self.weights(width, shape[at]), name)
            return product, [*shape[:at], width, *shape[at + 1 :]]
        turn_a, turn_b = self.pick([0, 0, 0, 1]), self.pick([0, 1])
        rows, inner = shape[::-1] if turn_a else shape
        matrix = self.weights(width, inner) if turn_b else self.weights(inner, width)
        bias = self.weights(*self.pick([[width], [1, width], [rows, 1], []]))
        settings = {"alpha": self.pick([1.0, -0.5]), "beta": self.pick([1.0, 2.0])}
        gemm = self.node("Gemm", name, matrix, bias, transA=turn_a, transB=turn_b, **settings)
        return gemm, [rows, width]

    def arithmetic(self, name: str, shape: list[int]) -> Value:
        own = [self.pick([1, length]) for length in shape][self.random.integers(len(shape) + 1) :]
        own = self.pick(
            [own, own, own, [1] * (len(shape) - len(own) + 1) + own, [*shape[-2:-1], 1]]
        )
        pair = [name, self.weights(*own, least=0.5)]
        operator = self.pick(["Add", "Sub", "Mul", "Div"])
        pair = pair[::-1] if operator != "Div" and self.pick([False, True]) else pair
        return self.node(operator, *pair), list(np.broadcast_shapes(shape, own))

    def reshape(self, name: str, shape: list[int]) -> Value:
        size = math.prod(shape)
        first = self.pick([n for n in range(1, size + 1) if size % n == 0] + [shape[0]] * 3)
        new = [first, size // first]
        match self.pick(["listed", "free", "like", "own", "sliced"]):
            case "listed":
                target = self.constant(new)
            case "free":
                target = self.constant([0 if first == shape[0] else first, -1])
            case "like":
                target = self.node("Shape", self.weights(*new))
            case "own":
                at = self.random.integers(len(shape))
                length = self.node("Gather", self.node("Shape", name), self.constant(at))
                parts = self.with_axes("Unsqueeze", length, [0]), self.constant([-1])
                target, new = self.node("Concat", *parts, axis=0), [shape[at], size // shape[at]]
            case _:
                ends = self.constant([-1]), self.constant([99])
                length = self.node("Slice", self.node("Shape", name), *ends)
                target = self.node("Concat", self.constant([-1]), length, axis=0)
                new = [size // shape[-1], shape[-1]]
        return self.node("Reshape", name, target), new

    def rearrange(self, name: str, shape: list[int]) -> Value:
        at = int(self.random.integers(len(shape)))
        match self.pick(["Flatten", "Transpose", "Unsqueeze", "Squeeze"]):
            case "Flatten":
                new = [math.prod(shape[:at]), math.prod(shape[at:])]
                return self.node("Flatten", name, axis=at), new
            case "Transpose":
                order = self.random.permutation(len(shape)).tolist()
                return self.node("Transpose", name, perm=order), [shape[n] for n in order]
            case "Squeeze" if shape[at] == 1 and len(shape) > 1:
                return self.with_axes("Squeeze", name, [at]), shape[:at] + shape[at + 1 :]
        return self.with_axes("Unsqueeze", name, [at]), [*shape[:at], 1, *shape[at:]]

    def other(self, name: str, shape: list[int]) -> Value:
        match self.pick(["Relu"] * 4 + ["Neg", "Dropout", "Norm", "Conv", "Cast"]):
            case "Norm" if len(shape) > 1:
                lists = [self.weights(shape[1], least=least) for least in (None, None, None, 0.2)]
                return self.node("BatchNormalization", name, *lists), shape
            case "Conv" if len(shape) > 2:
                kernel = [self.pick([length, length, 1]) for length in shape[2:]]
                conv = self.node("Conv", name, self.weights(2, shape[1], *kernel), self.weights(2))
                return conv, [
                    shape[0],
                    2,
                    *(n - k + 1 for n, k in zip(shape[2:], kernel, strict=True)),
                ]
            case "Cast":
                kinds = [TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT32]
                there = self.node("Cast", name, to=self.pick(kinds))
                return self.node("Cast", there, to=self.element_type()), shape
            case "Neg" | "Dropout" as operator:
                return self.node(operator, name), shape
        return self.node("Relu", name), shape

    def bend(self, name: str, shape: list[int]) -> Value:
        low, high = (self.constant(np.array(x, self.type)) for x in self.random.normal([-0.5, 0.5]))
        match self.pick(["LeakyRelu", "PRelu", "Clip", "Abs", "Max", "Min"]):
            case "LeakyRelu":
                return self.node("LeakyRelu", name, **self.pick([{}, {"alpha": -0.3}])), shape
            case "Clip" if self.opset < 11:
                return self.node("Clip", name, **self.pick([{"max": 0.3}, {"min": -0.2}])), shape
            case "Clip":
                return self.node("Clip", name, *self.pick([[low], ["", high], [low, high]])), shape
            case "Abs":
                return self.node("Abs", name), shape
            case operator:
                own = [self.pick([1, length]) for length in shape[1:]]
                return self.node(operator, name, self.weights(*own)), shape

    def join(self, name: str, shape: list[int]) -> Value:
        other, own = self.chain((name, shape), 2)
        pair = self.pick([[name, other], [other, name]])
        at = int(self.random.integers(len(shape)))
        if own == shape and self.pick([False, True]):
            return self.node(self.pick(["Add", "Sub", "Sum"]), *pair), shape
        if len(own) != len(shape) or own[:at] + own[at + 1 :] != shape[:at] + shape[at + 1 :]:
            pair, own = [self.pick([name, self.weights(*shape)]), name], shape
        joined = self.node("Concat", *pair, axis=self.pick([at, at - len(shape)]))
        return joined, [*shape[:at], shape[at] + own[at], *shape[at + 1 :]]

    def choose(self, name: str, shape: list[int]) -> Value:
        at = int(self.random.integers(len(shape)))
        length, stated = shape[at], self.pick([at, at - len(shape)])
        start, end = (int(n) for n in self.random.integers(-length, length + 2, 2))
        step = self.pick([1, 1, 2, -1]) if self.opset >= 10 else 1
        match self.pick(["Slice", "Slice", "Gather", "Split"]):
            case "Slice" if count := len(range(length)[start:end:step]):
                if self.opset < 10:
                    name = self.node("Slice", name, starts=[start], ends=[end], axes=[at])
                else:
                    lists = (self.constant([n]) for n in (start, end, stated, step))
                    name = self.node("Slice", name, *lists)
            case "Split" if length > 1 and self.opset >= 13:
                first = self.node("Split", name, self.constant([1, length - 1]), axis=stated)
                self.nodes[-1].output.append(f"{first}_rest")
                name, count = self.pick([(first, 1), (f"{first}_rest", length - 1)])
            case _:
                places = self.random.integers(-length, length, count := self.pick([1, 2, 3]))
                name = self.node("Gather", name, self.constant(places), axis=stated)
        return name, [*shape[:at], count, *shape[at + 1 :]]

    def slide(self, name: str, shape: list[int]) -> Value:
        if len(shape) < 3:
            return self.with_axes("Unsqueeze", name, [1]), [shape[0], 1, *shape[1:]]
        rank, groups = len(shape) - 2, self.pick([1, shape[1]])
        kernel, strides, dilations = (self.random.integers(1, 3, rank) for _ in range(3))
        settings: dict[str, Any] = {"group": groups, "strides": strides.tolist()}
        if how := self.pick(["", "", "SAME_UPPER", "SAME_LOWER"]):
            settings["auto_pad"], lengths = how, -(-np.array(shape[2:]) // strides)
        else:
            pads = np.array([self.random.integers(n, 3, rank) for n in self.pick([[0, 2], [2, 0]])])
            settings |= {"pads": pads.ravel().tolist(), "dilations": dilations.tolist()}
            lengths = (shape[2:] + pads.sum(axis=0) - dilations * (kernel - 1) - 1) // strides + 1
        kernels = self.weights(2 * groups, shape[1] // groups, *kernel)
        conv = self.node("Conv", name, kernels, self.weights(2 * groups), **settings)
        return conv, [shape[0], 2 * groups, *lengths.tolist()]

    def element_type(self) -> int:
        return int(helper.np_dtype_to_tensor_dtype(np.dtype(self.type)))

    def chain(self, value: Value, most: int) -> Value:
        steps = [self.product, self.other] * 3 + [self.arithmetic, self.reshape, self.rearrange]
        steps += [self.bend, self.bend, self.join, self.join, self.choose, self.slide]
        for _ in range(self.random.integers(1, most + 1)):
            value = self.pick(steps)(*value)
        return value

    def outputs(self, value: Value, has_heads: bool) -> list[str]:
        name, shape = value = self.chain(value, 6)
        if has_heads:
            heads = [self.chain(value, 3)[0] for _ in range(self.pick([1, 2, 3]))]
            return [*heads, name] if len(heads) == 1 else heads
        axis = self.pick([{}, {"axis": int(self.random.integers(len(shape)))}])
        match self.pick(["Softmax", "LogSoftmax", "Sigmoid", None, None]):
            case None:
                return [name]
            case "Sigmoid":
                return [self.node("Sigmoid", name)]
            case operator:
                return [self.node(operator, name, **axis)]


def write(seed: int) -> dict[str, Any]:
    graph = Graph(seed)
    rows = graph.pick([1, 1, 1, 2, 3])
    shape = [rows, *graph.pick([[2], [3], [4], [1, 3], [2, 2], [2, 1, 2]])]
    order = graph.random.permutation(shape[1]).tolist()
    if rows == 1 and len(shape) == 2 and graph.pick([False, False, True]):
        shapes = {f"x{n}": [1, 1] for n in range(shape[1])}
        first = graph.node("Concat", *(f"x{n}" for n in order), axis=1)
    else:
        shapes, first = {"x": shape}, "x"
    names = graph.outputs((first, shape), rows == 1 and graph.pick([False, False, True]))
    kind = graph.element_type()
    inputs = [helper.make_tensor_value_info(name, kind, own) for name, own in shapes.items()]
    outputs = [helper.make_tensor_value_info(name, kind, None) for name in names]
    whole = helper.make_graph(graph.nodes, "random", inputs, outputs, graph.stored)
    opsets = [helper.make_opsetid("", graph.opset)]
    file = helper.make_model(whole, opset_imports=opsets, ir_version=8).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    # An optimiser may have faults of its own.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(file, options)
    feed = {name: graph.random.normal(0, 2, own).astype(graph.type) for name, own in shapes.items()}
    given = np.concatenate([each.ravel() for each in session.run(None, feed)])
    (FOLDER / f"{seed}.onnx").write_bytes(file)
    taken = np.concatenate([each.ravel() for each in feed.values()])
    is_double = graph.type == np.float64
    return {"seed": seed, "double": is_double, "inputs": taken.tolist(), "outputs": given.tolist()}


def main() -> None:
    cases = []
    for seed in range(COUNT):
        try:
            cases.append(write(seed))
        except Exception as error:
            # Some operators do not exist for this type, in this version or for this rank.
            if "onnxruntime" not in type(error).__module__:
                raise
    (FOLDER / "cases.json").write_text(json.dumps(cases))


main()
