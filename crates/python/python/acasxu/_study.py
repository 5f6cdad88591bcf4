"""The whole pipeline."""

import sysconfig
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from . import _native
from ._errors import InvalidError, warn
from ._flights import Simulation
from ._keywords import Location, plain, split
from ._models import Model, load
from ._records import Record, Table
from ._verdicts import Verdict, Verdicts

Stage = Literal[
    "fetch", "sample", "train", "evaluate", "verify", "simulate", "reach", "plot", "report"
]


class ModelRecord(Record):
    name: str
    region: str
    file: str
    accuracy: float | None = None

    _shown = ("name", "region", "trees", "accuracy", "train_seconds")


def as_verdicts(records: list[dict[str, Any]]) -> Verdicts:
    return Verdicts(map(Verdict, records))


class Results(Record):
    """What a run found: the keys of `results.json`, which `docs/results.md` lists."""

    out: Path
    seed: int
    demo: bool
    models: Table[ModelRecord]
    verdicts: Verdicts
    oracle_verdicts: Verdicts
    simulations: Table[Simulation]

    _types: ClassVar = {
        "models": lambda records: Table(map(ModelRecord, records)),
        "verdicts": as_verdicts,
        "oracle_verdicts": as_verdicts,
        "simulations": lambda records: Table(map(Simulation, records)),
    }

    def __init__(self, fields: Mapping[str, Any], out: Location) -> None:
        self.out, self.oracle_verdicts = Path(out).absolute(), Verdicts([])
        super().__init__(fields)

    def policy(self, name: str) -> dict[str, Model]:
        """The model of this name in each region."""
        records = [each for each in self.models if each.name == name]
        if not records:
            names = ", ".join(dict.fromkeys(each.name for each in self.models))
            raise InvalidError(f"the run has no model `{name}`", f"use one of: {names}")
        return {each.region: load(self.out / each.file, region=each.region) for each in records}

    def __repr__(self) -> str:
        lines = [f"Results in {self.out}{', demo (not ACAS Xu)' * self.demo}"]
        for name in dict.fromkeys(each.name for each in self.models):
            answers = [each.verdict for each in self.verdicts if each.model == name]
            counts = (f"{answers.count(word)} {word}" for word in ("holds", "violated", "unknown"))
            lines.append(f"  {name}: {', '.join(counts)}")
        return "\n".join(lines)


def run(
    config: Location | None = None,
    *,
    stage: Stage | None = None,
    out: Location | None = None,
    networks: Location | None = None,
    region: str | None = None,
    regions: str | Sequence[str] | None = None,
    samples: float | None = None,
    set: Mapping[str, object] | None = None,
    demo: bool = False,
    force: bool = False,
    last: bool = False,
    dry_run: bool = False,
    fail_on_violation: bool = False,
    executor: Literal["local", "slurm"] | None = None,
    shard: str | None = None,
    gather: bool = False,
    progress: Callable[[str], object] | None = None,
) -> Any:
    """Brings `stage` and all that it needs up to date, as `acasxu run` does.

    `set` changes dotted keys of the config: `{"model.paper.trees": 400}`. `progress`, such as
    `print`, is given a line for each step that is done. It returns the `Results`, or with `dry_run`
    or Slurm, the lines that say what would run or was submitted.
    """
    script = Path(sysconfig.get_path("scripts")) / "acasxu"
    opening, request = split(
        {"config": config, "out": out, "networks": networks, "region": region, "regions": regions},
        stage=stage,
        samples=samples,
        demo=demo,
        force=force,
        last=last,
        dry_run=dry_run,
        fail_on_violation=fail_on_violation,
        executor=executor,
        shard=shard,
        gather=gather,
        program=script if script.exists() else None,
    )
    found, folder, notes = _native.run({**opening, **request}, plain(set or {}), progress)
    warn(notes)
    return Results(found, folder) if isinstance(found, dict) else found


def results(out: Location = "data") -> Results:
    """What an earlier run left in its output folder. Nothing is run."""
    return Results(_native.results(Path(out) / "results.json"), out)
