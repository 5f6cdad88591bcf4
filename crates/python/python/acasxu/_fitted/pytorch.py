"""PyTorch modules that are a chain of dense layers, however their `forward` is written."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Floats
from .._errors import InvalidError, UnsupportedError
from .parts import Layer, Network, Parts

DENSE_ONLY = (
    "use Linear, ReLU, BatchNorm1d, Dropout, Flatten and arithmetic with constants, with a softmax "
    "at most at the end; or save it with torch.onnx.export and load that file"
)
SOFTMAX = {"softmax", "logsoftmax", "log_softmax"}
ARITHMETIC = {"add", "sub", "mul", "div", "truediv"}


@dataclass
class Step:
    name: str
    """In lower case."""
    module: Any
    """None for a function or a method."""
    arguments: list[Any]
    """Those after the value that it acts on."""
    keywords: dict[str, Any]


def take_apart(module: Any) -> Parts:
    steps = [step for step in chain(module) if not is_idle(step)]
    is_classifier = bool(steps) and steps[-1].name in SOFTMAX
    gives_logarithms = is_classifier and steps[-1].name != "softmax"
    if is_classifier:
        last = steps.pop()
        axis = last.module.dim if last.module else last.keywords.get("dim", *last.arguments[:1])
        if axis not in (None, 1, -1):
            raise UnsupportedError("its softmax does not run over the outputs", "use `dim=-1`")
    linear = [step.module for step in steps if step.name == "linear" and step.module]
    if not linear:
        raise UnsupportedError("the module has no Linear layer", DENSE_ONLY)
    layers: list[Layer] = []
    for step in steps:
        if step.name == "relu" and layers:
            layers[-1].relu = True
        else:
            layers += as_layers(step, len(layers[-1].biases) if layers else linear[0].in_features)
    types = {str(each.weight.dtype).removeprefix("torch.") for each in linear}
    if types not in ({"float32"}, {"float64"}):
        raise UnsupportedError(
            f"the module computes in {' and '.join(sorted(types))}, whose rounding is not modelled",
            "call its `float` first, and use it in that precision",
        )
    return Parts(Network(layers, is_classifier, types == {"float64"}, gives_logarithms))


def chain(module: Any) -> list[Step]:
    """What `forward` does, in order."""
    import torch.fx

    if any(each._forward_hooks or each._forward_pre_hooks for each in module.modules()):
        raise UnsupportedError("the module has hooks, which may change its outputs", "remove them")
    try:
        traced = torch.fx.symbolic_trace(torch.nn.Sequential(module))
    except Exception as error:
        raise UnsupportedError(f"the module cannot be traced: {error}", DENSE_ONLY) from error

    def constant(argument: Any) -> Any:
        is_node = isinstance(argument, torch.fx.Node)
        return (
            functools.reduce(getattr, argument.target.split("."), traced) if is_node else argument
        )

    last, *nodes = (node for node in traced.graph.nodes if node.op != "get_attr")
    steps = []
    for node in nodes:
        given = [*node.args[1:], *node.kwargs.values()]
        if node.args[:1] != (last,) or any(
            getattr(e, "op", "get_attr") != "get_attr" for e in given
        ):
            raise UnsupportedError(f"the module is no plain chain at `{node.name}`", DENSE_ONLY)
        part = traced.get_submodule(node.target) if node.op == "call_module" else None
        called = node.target if part is None else type(part)
        name = getattr(called, "__name__", str(called)).lower().rstrip("_")
        steps.append(Step(name, part, list(map(constant, node.args[1:])), dict(node.kwargs)))
        last = node
    return steps[:-1]


def is_idle(step: Step) -> bool:
    if step.name != "dropout":
        return step.name in ("identity", "flatten", "float")
    if step.module.training if step.module else step.keywords.get("training", True):
        raise InvalidError("its dropout is on, so its answers are random", "call its `eval` first")
    return True


def as_layers(step: Step, width: int) -> list[Layer]:
    """Each shift and each factor is a layer of its own, so that a proof allows for its rounding."""
    part, ones, zeros = step.module, np.ones(width), np.zeros(width)

    def each(scale: Floats, shift: Floats) -> Layer:
        return Layer(np.diag(ones * scale), zeros + shift, False)

    if step.name == "linear" and part:
        biases = np.zeros(part.out_features) if part.bias is None else values(part.bias)
        return [Layer(values(part.weight), biases, False)]
    if step.name == "batchnorm1d":
        if part.training or part.running_mean is None:
            raise InvalidError(
                "its batch normalisation depends on the batch",
                "call the module's `eval` first, and keep `track_running_stats` on",
            )
        gain, bias = (values(part.weight), values(part.bias)) if part.affine else (ones, zeros)
        scale = gain / np.sqrt(values(part.running_var) + part.eps)
        return [each(ones, -values(part.running_mean)), each(scale, bias)]
    if step.name not in ARITHMETIC or len(step.arguments) != 1 or step.keywords:
        raise UnsupportedError(f"the module has `{step.name}`, which cannot be read", DENSE_ONLY)
    operand = values(step.arguments[0])
    if operand.shape not in ((), (1,), (width,), (1, width)):
        raise UnsupportedError(f"its `{step.name}` has the shape {operand.shape}", DENSE_ONLY)
    operand = operand.ravel()
    if step.name in ("add", "sub"):
        return [each(ones, operand if step.name == "add" else -operand)]
    return [each(operand if step.name == "mul" else 1 / operand, zeros)]


def values(tensor: Any) -> Floats:
    is_tensor = hasattr(tensor, "detach")
    return np.array(tensor.detach().cpu().double().tolist() if is_tensor else tensor, float)
