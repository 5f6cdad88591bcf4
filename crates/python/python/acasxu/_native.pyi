from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Classifier",
    "Fitted",
    "Flights",
    "Model",
    "Picture",
    "Property",
    "Reached",
    "check",
    "check_not_a_total",
    "check_units",
    "command",
    "convert",
    "domain",
    "evaluate",
    "evaluate_on",
    "inspect",
    "load",
    "match_columns",
    "plot",
    "ranges",
    "repair",
    "results",
    "run",
    "sample",
    "train",
    "verify",
    "violations",
]

_Path: TypeAlias = str | PathLike[str]
_Doubles: TypeAlias = NDArray[np.float64]
_Singles: TypeAlias = NDArray[np.float32]
_Keys: TypeAlias = dict[str, Any]
_Notes: TypeAlias = list[str]
_Function: TypeAlias = Callable[[str, int, int, bytearray], _Doubles]
_Given: TypeAlias = str | Model | Fitted | tuple[str, _Function, bool] | list[tuple[str, _Given]]
_Named: TypeAlias = _Path | Property

VERSION: str

@final
class Fitted:
    def __new__(
        cls, name: str, parts: _Keys, file: bytes, arrays: Sequence[_Doubles], all_trees: bool
    ) -> Self: ...
    def library_answers(self, rows: _Doubles) -> bytearray: ...

@final
class Model:
    @staticmethod
    def oracle(region: str, networks: _Path | None, demo: bool) -> Model: ...
    def facts(self) -> _Keys: ...
    def predict(self, rows: _Doubles) -> bytearray: ...
    def native_file(self) -> bytes: ...

@final
class Property:
    @staticmethod
    def choose(named: Sequence[_Named], library: _Keys) -> tuple[list[Property], _Notes]: ...
    @staticmethod
    def of_keys(name: str, keys: _Keys) -> tuple[Property, _Notes]: ...
    def applies_to(self, region: str) -> bool: ...
    def facts(self) -> _Keys: ...

@final
class Classifier:
    def __new__(cls, given: _Given, opening: _Keys) -> Self: ...
    def inputs(self) -> tuple[list[str], int]: ...
    def robustness(
        self, samples: tuple[_Doubles, list[str]] | None, request: _Keys
    ) -> tuple[_Keys, list[_Keys], _Notes]: ...

@final
class Flights:
    def __new__(
        cls,
        policies: list[_Given],
        intruder: _Given | None,
        table: str | None,
        opening: _Keys,
        request: _Keys,
        page: _Keys,
    ) -> Self: ...
    @property
    def notes(self) -> _Notes: ...
    def results(self) -> tuple[list[_Keys], _Notes]: ...
    def draw(self, policies: list[_Given], what: str, opening: _Keys, page: _Keys) -> Picture: ...

@final
class Reached:
    def __new__(cls, given: _Given, opening: _Keys, request: _Keys, page: _Keys) -> Self: ...
    @property
    def notes(self) -> _Notes: ...
    def result(self) -> _Keys: ...
    def draw(self, page: _Keys) -> Picture: ...

@final
class Picture:
    def svg(self) -> str: ...
    def png(self) -> bytes: ...
    def write(self, path: _Path) -> None: ...

def domain() -> list[tuple[float, float]]: ...
def match_columns(
    header: list[str], wanted: tuple[list[str], int] | None
) -> tuple[list[int], list[float]]: ...
def check_units(rows: _Doubles, first: int) -> None: ...
def check_not_a_total(name: str) -> None: ...
def load(given: _Given, opening: _Keys) -> Model: ...
def inspect(given: _Given, opening: _Keys) -> list[_Keys]: ...
def convert(given: _Given, opening: _Keys, request: _Keys) -> tuple[list[_Keys], _Notes]: ...
def sample(
    oracle: _Given, reject: list[Property], opening: _Keys, request: _Keys
) -> tuple[bytearray, bytearray, _Keys, bool]: ...
def train(
    inputs: _Singles,
    costs: _Singles,
    keys: _Keys,
    name: str,
    region: str | None,
    demo: bool,
    seed: int,
) -> Model: ...
def evaluate_on(
    given: _Given, inputs: _Singles, costs: _Singles, opening: _Keys
) -> tuple[_Keys, _Notes]: ...
def evaluate(
    given: _Given, oracle: _Given | None, samples: int | None, rows: object, opening: _Keys
) -> tuple[list[_Keys], bool, _Notes]: ...
def verify(
    given: _Given,
    oracle: _Given | None,
    properties: list[_Named],
    opening: _Keys,
    request: _Keys,
    with_stats: bool,
) -> tuple[tuple[list[tuple[_Keys, str]], bool, _Notes], str | None]: ...
def violations(
    model: Model, property: Property, search: _Keys
) -> tuple[bytearray, tuple[Any, ...]]: ...
def ranges(
    given: _Given, property: _Named | None, opening: _Keys, request: _Keys
) -> tuple[list[_Keys], _Notes]: ...
def repair(
    given: _Given, oracle: _Given | None, properties: list[_Named], opening: _Keys, request: _Keys
) -> tuple[list[tuple[Model, _Keys]], bool, _Notes]: ...
def plot(
    policies: list[_Given],
    property: _Named | None,
    output: list[_Path],
    opening: _Keys,
    library: _Keys,
    map: _Keys,
) -> tuple[Picture, _Notes]: ...
def run(
    request: _Keys, changes: _Keys, progress: Callable[[str], object] | None
) -> tuple[_Keys | list[str], str, _Notes]: ...
def results(file: _Path) -> _Keys: ...
def command(script: _Path, arguments: list[str]) -> int: ...
def check(arguments: list[str]) -> int: ...
