"""A fitted model, taken apart into what the native module reads."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from .. import _native
from .._arrays import Floats
from .._keywords import plain


@dataclass
class Tree:
    nodes: Floats
    """A row for each node, the root first: its low and high links, input, threshold and values.
    A leaf has a negative low link."""
    first_output: int = 0


@dataclass
class Forest:
    """The outputs are `start` plus each tree's leaf, in order, divided by `divisor`."""

    trees: list[Tree]
    inputs: int
    start: list[float]
    divisor: float
    single_inputs: bool
    """Whether an input is rounded to single precision before it meets a threshold."""
    is_classifier: bool
    cut: float = 0.0
    """A classifier with one output picks its second class above this."""
    is_boosted: bool = False
    """Whether a classifier's probabilities are a softmax or a sigmoid of the outputs."""


StepKind: TypeAlias = Literal[
    "multiply", "shift", "scale", "normalise", "add", "subtract", "leak", "clip"
]


@dataclass
class Network:
    """A piecewise linear graph. Its values are numbered: the inputs, then what each step gives."""

    inputs: int
    is_double: bool
    shape: tuple[int, ...] = ()
    """That of one row, if the library needs to know it."""
    outputs: list[int] = field(default_factory=list)
    is_classifier: bool = False
    gives_logarithms: bool = False
    steps: list[tuple[StepKind, list[int], Floats]] = field(default_factory=list)
    """What each does, to which values, and with which numbers."""
    made: int = 0

    def step(self, kind: StepKind, values: list[int], numbers: Floats) -> list[int]:
        """Adds a step, and returns the values that it gives."""
        count = len(values) // 2 if kind in ("add", "subtract") else len(values)
        first = self.inputs + self.made
        self.made += len(numbers) if kind == "multiply" else count
        self.steps.append((kind, values, np.ascontiguousarray(numbers, float)))
        return list(range(first, self.inputs + self.made))

    def dense(self, values: list[int], weights: Floats, biases: Floats) -> list[int]:
        """The same for a layer with a row of `weights` for each of its sums."""
        return self.step("shift", self.step("multiply", values, weights), biases)


Operation: TypeAlias = dict[Literal["add", "multiply", "divide"], list[float]]
Scaling: TypeAlias = Operation | Literal["round_to_single"]
"""One operation of a scaler, with an operand for each input, or the rounding of its result."""


@dataclass
class Parts:
    body: bytes | Forest | Network
    """Bytes are the model as its library would write it to a file."""
    input_names: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    scaler: list[Scaling] = field(default_factory=list)
    """What is done to the inputs before the body sees them, in order."""
    notes: list[str] = field(default_factory=list)

    def read(self, name: str, all_trees: bool = False) -> _native.Fitted:
        body: object
        match self.body:
            case Forest(trees):
                arrays = [tree.nodes for tree in trees]
                shapes = [
                    {"outputs": tree.nodes.shape[1] - 4, "first_output": tree.first_output}
                    for tree in trees
                ]
                body = {"forest": {**vars(self.body), "trees": shapes}}
            case Network(steps=steps):
                arrays = [numbers for _, _, numbers in steps]
                kinds = [{"kind": kind, "values": values} for kind, values, _ in steps]
                body = {"network": {**vars(self.body), "steps": kinds}}
            case _:
                arrays, body = [], "file"
        file = self.body if isinstance(self.body, bytes) else b""
        return _native.Fitted(name, plain({**vars(self), "body": body}), file, arrays, all_trees)
