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


@dataclass
class Layer:
    """A dense layer, with a row of weights for each output."""

    weights: Floats
    biases: Floats
    relu: bool


@dataclass
class Network:
    layers: list[Layer]
    is_classifier: bool
    is_double: bool
    gives_logarithms: bool = False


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
            case Network(layers):
                arrays = [np.column_stack([layer.weights, layer.biases]) for layer in layers]
                shapes = [
                    {"inputs": layer.weights.shape[1], "relu": layer.relu} for layer in layers
                ]
                body = {"network": {**vars(self.body), "layers": shapes}}
            case _:
                arrays, body = [], "file"
        file = self.body if isinstance(self.body, bytes) else b""
        return _native.Fitted(name, plain({**vars(self), "body": body}), file, arrays, all_trees)
