"""Marabou beside us on graphs, constraints between inputs, and pairs of networks.

Marabou reads no VNN-LIB 2.0. So it gets a pair as one graph, which gives their difference.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from harness import HERE, Bench
from onnx import TensorProto, compose, helper, numpy_helper
from proving_networks import Query, beside_marabou
from verifying import Box

FIXTURES = HERE.resolve().parents[1] / "tests" / "fixtures" / "queries"
CUBE: Box = [(-1.0, 1.0)] * 3
# A near intruder that flies head-on, in the networks' own units.
HEAD_ON: Box = [(-0.3035, -0.2985), (-0.0095, 0.0095), (0.4934, 0.5), (0.3, 0.32), (0.3, 0.32)]


def raw(bench: Bench, kind: str, ours: list[object], theirs: tuple[Path, Path]) -> Query:
    """`ours` has the models and the property, as `acasxu verify` takes them."""
    run = partial(bench.acasxu, "verify", *ours, "--raw", "--vnncomp", "--threads", 1)
    return Query(kind, run, theirs)


def alike(bench: Bench, kind: str, network: Path, query: Path) -> Query:
    return raw(bench, kind, [network, "-p", query], (network, query))


def plain(path: Path, box: Box, outputs: int, *assertions: str) -> Path:
    """A query in VNN-LIB 1.0."""
    lines = [f"(declare-const X_{at} Real)" for at in range(len(box))]
    lines += [f"(declare-const Y_{at} Real)" for at in range(outputs)]
    for at, (lo, hi) in enumerate(box):
        lines += [f"(assert (>= X_{at} {lo}))", f"(assert (<= X_{at} {hi}))"]
    path.write_text("\n".join([*lines, *(f"(assert {each})" for each in assertions), ""]))
    return path


def save(graph: onnx.GraphProto, path: Path) -> Path:
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )
    return path


def row(name: str, *shape: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, *shape])


def convolution(path: Path) -> Path:
    """Marabou misreads a convolution along one axis, such as that of the fixtures."""
    draw = np.random.default_rng(1)
    shapes = {"kernels": (3, 1, 2, 2), "biases": (3,), "weights": (12, 1)}
    stored = [
        numpy_helper.from_array(draw.normal(0, 0.5, shape).astype(np.float32), name)
        for name, shape in shapes.items()
    ]
    nodes = [
        helper.make_node("Conv", ["x", "kernels", "biases"], ["sums"], kernel_shape=[2, 2]),
        helper.make_node("Relu", ["sums"], ["hidden"]),
        helper.make_node("Flatten", ["hidden"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["y"]),
    ]
    return save(helper.make_graph(nodes, "conv", [row("x", 1, 3, 3)], [row("y", 1)], stored), path)


def difference(path: Path, parts: list[tuple[Path, np.ndarray]], outputs: int) -> Path:
    """The first of two networks less the second. Each takes the inputs times its own matrix."""
    nodes, stored, ends = [], [], []
    for name, (file, matrix) in zip("fg", parts, strict=True):
        own = compose.add_prefix(onnx.load(file), name).graph
        weights = {tensor.name for tensor in own.initializer}
        (taken,) = (each.name for each in own.input if each.name not in weights)
        stored += [*own.initializer, numpy_helper.from_array(matrix.astype(np.float32), name)]
        nodes += [helper.make_node("MatMul", ["x", name], [taken]), *own.node]
        ends.append(own.output[0].name)
    nodes.append(helper.make_node("Sub", ends, ["y"]))
    ports = [row("x", len(parts[0][1]))], [row("y", outputs)]
    return save(helper.make_graph(nodes, "difference", *ports, stored), path)


def pair(bench: Bench, kind: str, files: list[Path], box: Box, outputs: int, bound: float) -> Query:
    """Whether the first output of `f` can exceed that of `g` by `bound`."""
    count, stem = len(box), f"{kind}_{files[1].stem}_{bound}"
    ties = [f"(== X[{at}] A[{at}])" for at in range(count)]
    matrices, theirs, order = [np.eye(count), np.eye(count)], box, []
    if kind == "symmetry":
        ties[1], matrices[1][1, 1] = "(== X[1] (- A[1]))", -1
    elif kind == "monotonicity":
        ties[0] = f"(and (<= X[0] A[0]) (<= A[0] {box[0][1]}))"
        matrices = [np.eye(count + 1, count), np.eye(count + 1, count)]
        matrices[1][[0, count], 0] = 0, 1
        theirs, order = [*box, box[0]], [f"(<= X_0 X_{count})"]
    declared = [
        f"(declare-network {name} (declare-input {x} real [{count}]) "
        f"(declare-output {y} real [{outputs}]))"
        for name, x, y in ("fXY", "gAB")
    ]
    sides = [f"(and (>= X[{at}] {lo}) (<= X[{at}] {hi}))" for at, (lo, hi) in enumerate(box)]
    asserted = [f"(assert {each})" for each in [*sides, *ties, f"(>= (- Y[0] B[0]) {bound})"]]
    (query := bench.work / f"{stem}.vnnlib").write_text("\n".join(declared + asserted))
    graph = difference(bench.work / f"{stem}.onnx", [*zip(files, matrices, strict=True)], outputs)
    asked = plain(bench.work / f"{stem}_1.vnnlib", theirs, outputs, *order, f"(>= Y_0 {bound})")
    return raw(bench, kind, [f"f={files[0]}", f"g={files[1]}", "-p", query], (graph, asked))


def queries(bench: Bench) -> Iterator[Query]:
    for case in ("leaky", "residual", "ordered", "mixed"):
        network = FIXTURES / ("small.onnx" if case in ("ordered", "mixed") else f"{case}.onnx")
        for answer in ("sat", "unsat"):
            yield alike(bench, case, network, FIXTURES / f"{case}_{answer}.vnnlib")
    sliding = convolution(bench.work / "conv.onnx")
    for bound in (0.0, 1.0):
        asked = plain(bench.work / f"conv_{bound}.vnnlib", CUBE * 3, 1, f"(>= Y_0 {bound})")
        yield alike(bench, "conv", sliding, asked)
    first = FIXTURES / "first.onnx"
    for bound in (0.2, 3.0):
        yield pair(bench, "equivalence", [first, FIXTURES / "retrained.onnx"], CUBE, 2, bound)
        yield pair(bench, "monotonicity", [first, first], CUBE, 2, bound)
        yield pair(bench, "symmetry", [first, first], CUBE, 2, bound)
    for bound in () if bench.short else (0.1, 0.2):
        path = bench.work / f"ordered_{bound}.vnnlib"
        asked = plain(path, HEAD_ON, 5, "(<= X_3 X_4)", f"(>= Y_0 {bound})")
        yield alike(bench, "ordered", bench.network, asked)


def marabou(bench: Bench) -> None:
    beside_marabou(bench, queries(bench))
