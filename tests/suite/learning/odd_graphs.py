"""Write ONNX graphs that give the tanh of each negated input, each in an awkward way."""

import sys
from pathlib import Path

import onnx
from onnx import NodeProto, TensorProto, helper


def save(
    name: str,
    shape: list[int | str],
    last: list[NodeProto],
    kind: int = TensorProto.FLOAT,
) -> None:
    """Save a graph that takes `x`, computes `t`, and ends in nodes that give `y`."""
    graph = helper.make_graph(
        [helper.make_node("Neg", ["x"], ["n"]), helper.make_node("Tanh", ["n"], ["t"]), *last],
        name,
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info("y", kind, None)],
    )
    opsets = [helper.make_opsetid("", 13)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    onnx.save(model, Path(sys.argv[1]) / f"{name}.onnx")


same = [helper.make_node("Identity", ["t"], ["y"])]
save("batched", ["rows", 5], same)
save("double", [1, 5], same, TensorProto.DOUBLE)
save("flat", [5], same)
save("six_inputs", [1, 6], same)
save("one_output", [1, 5], [helper.make_node("ReduceMax", ["t"], ["y"], axes=[1])])
save(
    "one_row",
    [1, 5],
    [
        helper.make_node("Constant", [], ["shape"], value_ints=[1, 5]),
        helper.make_node("Reshape", ["t", "shape"], ["y"]),
    ],
)
save(
    "mixes_rows",
    [1, 5],
    [
        helper.make_node("ReduceMax", ["t"], ["top"], axes=[0]),
        helper.make_node("Max", ["t", "top"], ["y"]),
    ],
)
