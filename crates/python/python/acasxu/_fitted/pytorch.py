"""PyTorch modules that are piecewise linear, however their `forward` is written.

`forward` is traced, and then run on tensors that hold the numbers of values in place of values. So
whatever only moves values, such as a slice or a concatenation, is done by PyTorch itself.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _native
from .._arrays import INPUTS, Floats
from .._errors import InvalidError, UnsupportedError
from .parts import Network, Parts, StepKind

READABLE = (
    "use Linear, Conv, ReLU, LeakyReLU, PReLU, Hardtanh, clamp, BatchNorm, Dropout, sums, slices, "
    "cat and arithmetic with constants, with a softmax at most at the end; or save it with "
    "torch.onnx.export and load that file"
)
SOFTMAX = {"softmax", "logsoftmax"}
ARITHMETIC = {"add", "sub", "mul", "div", "truediv"}
JOINS = {"cat", "concat", "concatenate", "hstack", "stack"}
MOVES = {
    *("chunk", "clone", "contiguous", "dim", "flatten", "getitem", "identity", "narrow", "permute"),
    *("reshape", "size", "split", "squeeze", "t", "transpose", "unbind", "unflatten", "unsqueeze"),
    "view",
}
PROBES = 40
WIDEST_GUESS = 1024
"""The most values along one axis of an input whose shape has to be found by trying."""
MOST_UNROLLED = 1 << 22
"""The most weights of a convolution, once it is written out as a matrix."""


def take_apart(module: Any) -> Parts:
    import torch

    if any(each._forward_hooks or each._forward_pre_hooks for each in module.modules()):
        raise UnsupportedError("the module has hooks, which may change its outputs", "remove them")
    traced = trace(module)
    called = [traced.get_submodule(n.target) for n in traced.graph.nodes if n.op == "call_module"]
    for part in (part for part in called if name_of(type(part)).startswith("batchnorm")):
        if part.training or part.running_mean is None:
            raise InvalidError(
                "its batch normalisation depends on the batch",
                "call the module's `eval` first, and keep `track_running_stats` on",
            )
    layers = [part for part in called if name_of(type(part)) in ("linear", "conv1d", "conv2d")]
    if not layers:
        raise UnsupportedError("the module has no Linear or Conv layer", READABLE)
    types = {str(each.weight.dtype).removeprefix("torch.") for each in layers}
    if types not in ({"float32"}, {"float64"}):
        raise UnsupportedError(
            f"the module computes in {' and '.join(sorted(types))}, whose rounding is not modelled",
            "call its `float` first, and use it in that precision",
        )
    with torch.no_grad():
        shape = input_shape(traced, layers[0])
        reader = Reader(traced, Network(int(np.prod(shape)), types == {"float64"}, shape))
        return Parts(reader.read(shape))


def check_agreement(module: Any, network: Network, fitted: _native.Fitted) -> None:
    """A trace follows only one way through `forward`, and a real tensor may take another."""
    import torch

    def answer(row: Floats) -> Floats:
        given = module(torch.tensor(row.tolist()).reshape(1, *network.shape).to(weights))
        heads = given if isinstance(given, tuple | list) else [given]
        found = np.concatenate([floats(head).ravel() for head in heads])
        return np.array([found.argmax()], float) if network.is_classifier else found

    weighted = torch.nn.Linear | torch.nn.Conv1d | torch.nn.Conv2d
    weights = next(each.weight for each in module.modules() if isinstance(each, weighted))
    rows = np.random.default_rng(1).normal(size=(PROBES, network.inputs))
    rows[::2] *= 100
    with torch.no_grad():
        theirs = np.array([answer(row) for row in rows])
    ours = np.frombuffer(fitted.library_answers(rows)).reshape(PROBES, -1)
    tolerance = 0 if network.is_classifier else 1e-2 * abs(theirs).max(axis=1, keepdims=True)
    # Rounding may turn a near tie, or be all that is left where large sums cancel.
    if ours.shape != theirs.shape or (abs(ours - theirs) > tolerance).any(axis=1).mean() > 0.25:
        raise UnsupportedError(
            "the module as it was traced does not give what it gives when it is called",
            "save it with torch.onnx.export and load that file",
        )


def trace(module: Any) -> Any:
    import torch.fx

    # A plain trace takes `x += y` for `x = x + y`, which differs if `x` has another name too.
    def in_place(name: str) -> Callable[[Any, Any], Any]:
        return lambda value, other: getattr(value, f"{name}_")(other)

    signs = {"iadd": "add", "isub": "sub", "imul": "mul", "itruediv": "div"}
    proxy = type("Proxy", (torch.fx.Proxy,), {f"__{k}__": in_place(v) for k, v in signs.items()})
    tracer = type("Tracer", (torch.fx.Tracer,), {"proxy": lambda own, node: proxy(node, own)})()
    try:
        graph = tracer.trace(torch.nn.Sequential(module))
    except Exception as error:
        raise UnsupportedError(f"the module cannot be traced: {error}", READABLE) from error
    return torch.fx.GraphModule(tracer.root, graph)


def name_of(called: Any) -> str:
    """The same for a module, a function and a method: `leakyrelu`."""
    return str(getattr(called, "__name__", called)).lower().replace("_", "")


def input_shape(traced: Any, first: Any) -> tuple[int, ...]:
    """The shape of one row. A module does not state it, so it is the one that `forward` takes."""
    import torch

    def fits(shape: tuple[int, ...]) -> bool:
        try:
            traced.forward(torch.zeros(1, *shape).to(first.weight))
        except (RuntimeError, IndexError, ValueError):
            return False
        return True

    likely: list[tuple[int, ...]] = [(len(INPUTS),)]
    likely += [(first.in_features,)] if hasattr(first, "in_features") else []
    if not any(name_of(node.target) == "getitem" for node in traced.graph.nodes):
        likely.reverse()
    lengths = range(1, WIDEST_GUESS + 1)
    others: list[tuple[int, ...]] = [(length,) for length in lengths]
    if rank := len(getattr(first, "kernel_size", ())):
        sides = (side for side in lengths if side**rank <= WIDEST_GUESS)
        others += [(first.in_channels, *[side] * rank) for side in sides]
    found = [*itertools.islice(filter(fits, likely), 1)]
    found = found or [*itertools.islice(filter(fits, others), 2)]
    if len(found) != 1:
        raise UnsupportedError(
            "the module does not show the shape of its input",
            "reshape the input at the start of `forward`, or save it with torch.onnx.export",
        )
    return found[0]


class Reader:
    """Runs a traced module on the numbers of values, and notes each step in a `network`."""

    def __init__(self, traced: Any, network: Network) -> None:
        import torch

        self.traced, self.network = traced, network
        self.kind: Any = type("Numbers", (torch.Tensor,), {})
        """What tells the numbers of values from constants."""

    def read(self, shape: tuple[int, ...]) -> Network:
        from torch.fx.node import map_arg

        known: dict[Any, Any] = {}
        *nodes, output = self.traced.graph.nodes
        for node in nodes:
            arguments, keywords = map_arg((node.args, node.kwargs), known.__getitem__)
            if node.op == "placeholder":
                known[node] = self.tensor(list(range(self.network.inputs)), (1, *shape))
            elif node.op == "get_attr":
                known[node] = functools.reduce(getattr, node.target.split("."), self.traced)
            else:
                known[node] = self.call(node, list(arguments), dict(keywords))
        result = map_arg(output.args[0], known.__getitem__)
        heads = result if isinstance(result, tuple | list) else [result]
        if not all(isinstance(head, self.kind) for head in heads):
            raise UnsupportedError("the module does not return tensors of its input", READABLE)
        self.network.outputs = [value for head in heads for value in head.flatten().tolist()]
        return self.network

    def tensor(self, numbers: list[int], shape: Any) -> Any:
        import torch

        return torch.tensor(numbers).reshape(shape).as_subclass(self.kind)

    def call(self, node: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        import torch
        from torch.fx.node import map_aggregate

        part = self.traced.get_submodule(node.target) if node.op == "call_module" else None
        called = node.target if part is None else type(part)
        name = name_of(called)
        given: list[Any] = []
        map_aggregate((arguments, keywords), given.append)
        tensors = [each for each in given if isinstance(each, torch.Tensor)]
        varying = [each for each in tensors if isinstance(each, self.kind)]
        is_in_place = str(getattr(called, "__name__", called)).endswith("_")
        is_in_place |= bool(keywords.pop("inplace", False) or getattr(part, "inplace", False))
        # A value may be moved, but may not choose what is.
        others: list[Any] = []
        map_aggregate((arguments[1:], keywords), others.append)
        is_move = name in MOVES and not any(isinstance(each, self.kind) for each in others)
        is_shape = name == "getattr" and arguments[1] in ("shape", "ndim", "T")
        is_constant = not varying and name in ARITHMETIC | JOINS | MOVES | {"floordiv", "neg"}
        if "out" in keywords or (is_in_place and not isinstance(arguments[0], self.kind)):
            raise unreadable(name)
        if is_move or is_shape or is_constant or (name in JOINS and len(varying) == len(tensors)):
            if node.op == "call_method":
                return getattr(arguments[0], node.target)(*arguments[1:], **keywords)
            return (part or node.target)(*arguments, **keywords)
        if name in ARITHMETIC and len(arguments) == 2 and varying and not keywords:
            result = self.arithmetic(name, *arguments)
        elif len(varying) != 1 or not arguments or varying[0] is not arguments[0]:
            raise unreadable(name)
        elif name in SOFTMAX:
            return self.softmax(node, name, arguments, getattr(part, "dim", keywords.get("dim")))
        else:
            result = self.layer(name, part, arguments, keywords)
        return arguments[0].copy_(result) if is_in_place else result

    def softmax(self, node: Any, name: str, arguments: list[Any], axis: int | None) -> Any:
        scores, axis = arguments[0], arguments[1] if len(arguments) > 1 else axis
        if [user.args for user in node.users if user.op == "output"] != [(node,)]:
            raise UnsupportedError("its softmax is not the whole of its last step", READABLE)
        if len(node.users) > 1 or axis not in (None, 1, -1) or scores.shape != (1, scores.numel()):
            raise UnsupportedError("its softmax does not run over the outputs", "use `dim=-1`")
        self.network.is_classifier, self.network.gives_logarithms = True, name != "softmax"
        return scores.clone()

    def each(self, kind: StepKind, value: Any, *constants: Any) -> Any:
        """A step that acts on each value apart, with a number from each of `constants`."""
        try:
            rows = [np.broadcast_to(floats(each), tuple(value.shape)).ravel() for each in constants]
        except ValueError as error:
            raise UnsupportedError(
                "a constant is larger than the value it meets", READABLE
            ) from error
        made = self.network.step(kind, value.flatten().tolist(), np.array(rows))
        return self.tensor(made, value.shape)

    def arithmetic(self, name: str, first: Any, second: Any) -> Any:
        import torch

        if isinstance(first, self.kind) and isinstance(second, self.kind):
            if name not in ("add", "sub"):
                raise UnsupportedError(f"the module has `{name}` of two values", READABLE)
            both = torch.stack(torch.broadcast_tensors(first, second))
            kind: StepKind = "add" if name == "add" else "subtract"
            made = self.network.step(kind, both.flatten().tolist(), np.zeros(0))
            return self.tensor(made, both.shape[1:])
        is_first = isinstance(first, self.kind)
        value, constant = (first, floats(second)) if is_first else (second, floats(first))
        if name == "sub" and not is_first:
            return self.each("shift", self.each("scale", value, -1), constant)
        if name in ("add", "sub"):
            return self.each("shift", value, constant if name == "add" else -constant)
        if name != "mul" and not is_first:
            raise UnsupportedError("the module divides by a value", READABLE)
        return self.each("scale", value, constant if name == "mul" else 1 / constant)

    def layer(self, name: str, part: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        value = arguments[0]

        def setting(place: int, key: str, usual: Any) -> Any:
            given = arguments[place] if place < len(arguments) else keywords.get(key)
            given = getattr(part, key, given)
            return usual if given is None else given

        def by_channel(numbers: Any) -> Floats:
            return floats(numbers).reshape(-1, *[1] * (value.dim() - 2))

        match name:
            case "float" if not self.network.is_double:
                return value
            case "dropout" | "dropout1d" | "dropout2d":
                if setting(2, "training", True):
                    cause = "its dropout is on, so its answers are random"
                    raise InvalidError(cause, "call its `eval` first")
                return value
            case "neg":
                return self.each("scale", value, -1)
            case "relu" | "abs":
                return self.each("leak", value, 0 if name == "relu" else -1)
            case "leakyrelu":
                return self.each("leak", value, setting(1, "negative_slope", 0.01))
            case "prelu":
                return self.each("leak", value, by_channel(setting(1, "weight", None)))
            case "relu6":
                return self.each("clip", value, 0, 6)
            case "hardtanh":
                return self.each("clip", value, setting(1, "min_val", -1), setting(2, "max_val", 1))
            case "clamp" | "clip" | "clampmin":
                return self.each(
                    "clip", value, setting(1, "min", -np.inf), setting(2, "max", np.inf)
                )
            case "clampmax":
                return self.each("clip", value, -np.inf, setting(1, "max", np.inf))
            case "batchnorm1d" | "batchnorm2d":
                gain, bias = (part.weight, part.bias) if part.affine else (1, 0)
                factor = floats(gain) / np.sqrt(floats(part.running_var) + part.eps)
                constants = map(by_channel, (part.running_mean, factor, bias))
                return self.each("normalise", value, *constants)
            case "linear" if part:
                weights = floats(part.weight)
                biases = np.zeros(len(weights)) if part.bias is None else floats(part.bias)
                rows = value.reshape(-1, part.in_features).tolist()
                made = [sum_ for row in rows for sum_ in self.network.dense(row, weights, biases)]
                return self.tensor(made, (*value.shape[:-1], -1))
            case "conv1d" | "conv2d" if part and part.padding_mode == "zeros":
                return self.convolution(name, part, value)
        raise unreadable(name)

    def convolution(self, name: str, part: Any, value: Any) -> Any:
        """Its matrix is what it makes of each input alone, if each weight is its own number."""
        import torch

        places = torch.arange(1, part.weight.numel() + 1).double().reshape(part.weight.shape)

        def convolved(rows: Any) -> Any:
            settings = (part.stride, part.padding, part.dilation, part.groups)
            rows = rows.double().reshape(-1, *value.shape[-part.weight.dim() + 1 :])
            return getattr(torch.nn.functional, name)(rows, places, None, *settings)

        count, shape = value.numel(), convolved(torch.zeros(value.shape)).shape
        if shape[0] != 1 or count * max(count, shape.numel()) > MOST_UNROLLED:
            raise UnsupportedError("its convolution is too large to be proved", READABLE)
        found = floats(convolved(torch.eye(count))).reshape(count, -1).T.round().astype(int)
        weights = np.append(0, floats(part.weight))[found]
        biases = np.zeros(shape[1]) if part.bias is None else floats(part.bias)
        biases = np.repeat(biases, shape[2:].numel())
        made = self.network.dense(value.flatten().tolist(), weights, biases)
        return self.tensor(made, shape[-value.dim() :])


def unreadable(name: str) -> UnsupportedError:
    return UnsupportedError(f"the module has `{name}`, which cannot be read", READABLE)


def floats(tensor: Any) -> Floats:
    is_tensor = hasattr(tensor, "detach")
    return np.array(tensor.detach().cpu().double().tolist() if is_tensor else tensor, float)
