"""Drawing samples, and training and measuring models on them."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _models, _native, _properties
from ._arrays import ADVISORIES, INPUTS, Integers
from ._errors import InvalidError, warn
from ._keywords import Location, encoded, whole
from ._models import Model, load
from ._properties import Named
from ._records import Record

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
    networks: Location | None = None,
    seed: int = 1,
    train_fraction: float = 0.5,
    reject: Named | Iterable[Named] | None = None,
    oracle: Model | None = None,
    demo: bool = False,
) -> Samples:
    """Draws the pipeline's rows for `region`: uniform inputs, with the costs of its oracle.

    An input is drawn again if the oracle violates one of `reject` there. By default those are the
    properties of the region, and `[]` keeps every draw.
    """
    teacher = oracle or _models.oracle(region, networks=networks, demo=demo)
    rejected = [each._native for each in _properties.several(reject, region)]
    keys = {"region": region, "count": whole(count), "train_fraction": train_fraction, "seed": seed}
    *arrays, report = _native.sample(teacher._native, rejected, encoded(keys))
    samples = Samples(np.empty((0, len(INPUTS))), np.empty((0, len(ADVISORIES))), region=region)
    samples.inputs, samples.costs = (np.frombuffer(a, np.float32).reshape(-1, 5) for a in arrays)
    drawn = json.loads(report)
    samples.demo, samples.redraws = teacher.demo, drawn["redraws"]
    samples._train_rows = drawn["train_rows"]
    return samples


def train(
    samples: Samples,
    learner: Literal["boosted", "decision-tree", "random-forest"] = "boosted",
    *,
    seed: int = 1,
    **settings: object,
) -> Model:
    """Fits one of our own learners to all of `samples`, with the keys of `docs/learners.md`.

    The default is the paper's model, and `train(sample(region).train)` gives the pipeline's.
    """
    keys = {"name": learner, "region": samples.region, "seed": seed, "demo": samples.demo}
    table = encoded({"learner": learner, **settings})
    return Model(_native.train(samples.inputs, samples.costs, table, encoded(keys)))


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
    samples: Samples | None = None,
    *,
    region: str | None = None,
    networks: Location | None = None,
) -> Evaluation:
    """Measures `model` on `samples`, or else on the pipeline's test rows for its region."""
    loaded = load(model, region=region or (None if samples is None else samples.region))
    if samples is not None:
        found = _native.evaluate(loaded._native, samples.inputs, samples.costs)
        return Evaluation(json.loads(found))
    if loaded.region is None:
        raise InvalidError(
            "the model does not say which region it serves", "give `region`, or samples"
        )
    oracle = _models.oracle(loaded.region, networks=networks, demo=loaded.demo)
    found, warning = _native.against_oracle(loaded._native, oracle._native)
    warn([warning] if warning else [])
    return Evaluation(json.loads(found))
