"""Drawing samples, and training and measuring models on them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _models, _native, _policies, _properties
from ._arrays import ADVISORIES, INPUTS, Integers
from ._errors import InvalidError, warn
from ._keywords import Finding, Location, Opening, listed, plain, split
from ._models import Model
from ._properties import Named, Property
from ._records import Record, Table

if TYPE_CHECKING:
    import pandas

STUDY_SAMPLES = 2_000_000


class Samples:
    """Rows of inputs with an oracle's costs, in single precision as every learner gets them.

    They can be sliced, and joined with `+`.
    """

    inputs: NDArray[np.float32]
    costs: NDArray[np.float32]
    region: str | None
    demo: bool
    redraws: int
    """How many inputs `sample` drew again, because the oracle violated a property there."""

    def __init__(
        self, inputs: ArrayLike, costs: ArrayLike, *, region: str | None = None, demo: bool = False
    ) -> None:
        self.inputs = _arrays.inputs(inputs).astype(np.float32)
        self.costs = _arrays.costs(costs).astype(np.float32)
        self.region, self.demo, self.redraws = region, demo, 0
        self._train_rows: int | None = None
        if len(self.inputs) != len(self.costs):
            raise InvalidError(
                f"there are {len(self.inputs)} rows of inputs and {len(self.costs)} of costs",
                "give the five costs of each row",
            )

    @property
    def advisories(self) -> Integers:
        """For each row, the position in `ADVISORIES` of the lowest cost."""
        advisories: Integers = self.costs.argmin(axis=1)
        return advisories

    @property
    def train(self) -> "Samples":
        """The rows that the pipeline trains on."""
        return self[: self._cut()]

    @property
    def test(self) -> "Samples":
        """The rows that the pipeline measures accuracy on."""
        return self[self._cut() :]

    def _cut(self) -> int:
        if self._train_rows is None:
            raise InvalidError("only what `sample` gives has two halves", "slice these yourself")
        return self._train_rows

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: slice | NDArray[np.integer | np.bool_]) -> "Samples":
        return Samples(self.inputs[rows], self.costs[rows], region=self.region, demo=self.demo)

    def __add__(self, other: "Samples") -> "Samples":
        if self.region and other.region and self.region != other.region:
            raise InvalidError(
                f"the samples are of the regions {self.region} and {other.region}",
                "join the samples of one region",
            )
        return Samples(
            np.vstack([self.inputs, other.inputs]),
            np.vstack([self.costs, other.costs]),
            region=self.region or other.region,
            demo=self.demo or other.demo,
        )

    def to_pandas(self) -> "pandas.DataFrame":
        """A frame of the inputs, the costs and the advisory's name."""
        import pandas

        frame = pandas.DataFrame(np.hstack([self.inputs, self.costs]), columns=INPUTS + ADVISORIES)
        return frame.assign(advisory=pandas.Categorical.from_codes(self.advisories, ADVISORIES))

    def __repr__(self) -> str:
        counts = np.bincount(self.advisories, minlength=len(ADVISORIES))
        each = ", ".join(f"{name} {n:,}" for name, n in zip(ADVISORIES, counts, strict=True))
        region = f" of region {self.region}" if self.region else ""
        return f"<Samples{region}{', demo (not ACAS Xu)' * self.demo}: {each}>"


def sample(
    region: str,
    count: float = STUDY_SAMPLES,
    *,
    seed: int = 1,
    train_fraction: float = 0.5,
    reject: Named | Iterable[Named] | None = None,
    oracle: Any = None,
    demo: bool = False,
    **finding: Unpack[Finding],
) -> Samples:
    """Draws the pipeline's rows for `region`: uniform inputs, with the costs of its oracle.

    An input is drawn again if the oracle violates one of `reject` there. By default those are the
    properties of the region, and `[]` keeps every draw. The `oracle` may be any model, or a
    function.
    """
    settings = {"count": count, "train_fraction": train_fraction, "seed": seed}
    opening, request = split(finding, region=region, **settings)
    if oracle is None:
        oracle = _models.oracle(region, networks=opening.get("networks"), demo=demo)
    rejected = [each._native for each in rejected_properties(reject, region)]
    teacher = _policies.given(oracle, opening)
    inputs, costs, drawn, is_demo = _native.sample(teacher, rejected, opening, request)
    samples = Samples(np.empty((0, len(INPUTS))), np.empty((0, len(ADVISORIES))), region=region)
    arrays = (inputs, costs)
    samples.inputs, samples.costs = (np.frombuffer(a, np.float32).reshape(-1, 5) for a in arrays)
    samples.demo, samples.redraws = is_demo, drawn["redraws"]
    samples._train_rows = drawn["train_rows"]
    return samples


def rejected_properties(reject: Named | Iterable[Named] | None, region: str) -> list[Property]:
    if reject is None:
        return _properties.properties(region=region)
    named = [reject] if isinstance(reject, Property) else listed(reject)
    lists = ([e] if isinstance(e, Property) else _properties.properties(e) for e in named)
    return [found for each in lists for found in each]


def train(
    samples: Samples,
    learner: Literal["boosted", "network", "decision-tree", "random-forest"] = "boosted",
    *,
    seed: int = 1,
    **settings: object,
) -> Model:
    """Fits one of our own learners to all of `samples`, with the keys of `docs/learners.md`.

    The default is the paper's model, and `train(sample(region).train)` gives the pipeline's.
    """
    keys, (inputs, costs) = plain({"learner": learner, **settings}), (samples.inputs, samples.costs)
    return Model(_native.train(inputs, costs, keys, learner, samples.region, samples.demo, seed))


class Evaluation(Record):
    """How well a model agrees with its oracle."""

    accuracy: float
    majority_share: float
    """The accuracy of always giving the commonest advisory."""
    recall: dict[str, float | None]
    worst_recall: float
    close_range_accuracy: float | None
    mean_extra_cost: float
    mean_cost_error: float | None
    confusion: Integers
    """A row for each of the oracle's advisories, and a column for each of the model's."""

    _shown = ("accuracy", "majority_share", "recall")
    _types: ClassVar = {"confusion": np.array}


def evaluate(
    model: Any,
    samples: Samples | float | None = None,
    *,
    oracle: Any = None,
    demo: bool = False,
    rows: Location | None = None,
    **opening: Unpack[Opening],
) -> Any:
    """Measures `model` on `samples`, or else against its `oracle` on the pipeline's test rows.

    `samples` may also be how many of those rows to use. It returns an `Evaluation`, or for a whole
    policy a table of them, each with its `region`. `rows` names a CSV file for the inputs on which
    the model and its oracle differ.
    """
    keys = _models.only_opening(opening)
    given = _policies.given(model, keys)
    if isinstance(samples, Samples):
        if oracle is not None or demo or rows is not None:
            fix = "leave out the oracle and `rows`"
            raise InvalidError("the samples have their costs already", fix)
        keys = plain({"region": samples.region, **keys})
        figures, notes = _native.evaluate_on(given, samples.inputs, samples.costs, keys)
        warn(notes)
        return Evaluation(figures)
    teacher = _policies.oracle("demo" if demo else oracle)
    count = None if samples is None else int(samples)
    found, is_per_region, notes = _native.evaluate(given, teacher, count, rows, keys)
    warn(notes)
    if not is_per_region:
        return Evaluation(found[0]["evaluation"])
    return Table(Evaluation({"region": each["region"], **each["evaluation"]}) for each in found)
