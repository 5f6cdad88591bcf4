"""Verification beside Veritas."""

import json
import sys
import tomllib
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness import HERE, Bench, Side, report

ADVISORIES = ["COC", "WL", "WR", "SL", "SR"]
DOMAIN = {
    "rho": (0.0, 60760.0),
    "theta": (-3.141593, 3.141593),
    "psi": (-3.141593, 3.141593),
    "v_own": (100.0, 1200.0),
    "v_int": (0.0, 1200.0),
}
# How far from the true extreme a hard query puts its bound, as a part of the whole range.
NEAR = 0.001

Box = list[tuple[float, float]]


@dataclass
class Query:
    """Either no `forbidden` output is lowest, or `COC - rival` stays under `bound`."""

    name: str
    boxes: list[Box]
    forbidden: list[int] = field(default_factory=list)
    rival: int = 0
    bound: float = 0.0

    def as_property(self) -> str:
        names = " or ".join(ADVISORIES[output] for output in self.forbidden)
        difference = f"COC - {ADVISORIES[self.rival]} < {self.bound!r}"
        lines = [f'require = "{f"advisory is not {names}" if names else difference}"']
        return "\n".join([*lines, *map(box_table, self.boxes)])


def box_table(box: Box) -> str:
    sides = zip(DOMAIN, box, strict=True)
    return "\n".join(["[[box]]", *(f"{name} = {list(side)}" for name, side in sides)])


@dataclass
class Answer:
    verdict: str
    seconds: float
    megabytes: float


def published(number: int) -> Query:
    """One of the study's properties. Only a requirement on the advisory carries over."""
    text = (HERE.parents[1] / "properties" / f"phi{number}.toml").read_text()
    file = tomllib.loads(text)

    def side(name: str, given: float | list[float] | dict[str, float]) -> tuple[float, float]:
        if isinstance(given, dict):
            return given.get("min", DOMAIN[name][0]), given.get("max", DOMAIN[name][1])
        return (given[0], given[1]) if isinstance(given, list) else (given, given)

    boxes = [[side(name, box.get(name, {})) for name in DOMAIN] for box in file["box"]]
    words = file["require"].split()
    forbidden = [n for n, name in enumerate(ADVISORIES) if (name in words) == ("not" in words)]
    return Query(f"phi{number}", boxes, forbidden)


def ask(bench: Bench, model: Path, queries: list[Query]) -> list[tuple[str, Answer, Answer]]:
    """Our answer and Veritas's to each query."""
    timeout = 5 if bench.short else 60
    ours = []
    for query in queries:
        (bench.work / "query.toml").write_text(query.as_property())
        limits = ["--threads", 1, "--timeout", timeout]
        run = bench.acasxu("verify", model, "--property", "query.toml", "--json", *limits)
        (record,) = run.figures["verdicts"]
        ours.append(Answer(record["verdict"], record["seconds"], run.megabytes))
    bench.acasxu("convert", model, "-o", "model.json", "--to", "vote")
    (bench.work / "queries.json").write_text(json.dumps([asdict(query) for query in queries]))
    run = bench.peer("veritas_peer.py", "model.json", "queries.json", timeout)
    theirs = [Answer(verdict, seconds, run.megabytes) for verdict, seconds in run.figures]
    names = [f"{model.name.split('.')[0]} {query.name}" for query in queries]
    return list(zip(names, ours, theirs, strict=True))


def compare(work: str, answers: list[tuple[str, Answer, Answer]]) -> None:
    def side(tool: str, own: list[Answer]) -> Side:
        counts = sorted(Counter(answer.verdict for answer in own).items())
        result = ", ".join(f"{count} {verdict}" for verdict, count in counts)
        return Side(tool, sum(a.seconds for a in own), max(a.megabytes for a in own), result)

    for name, ours, theirs in answers:
        both = (f"{answer.verdict:<9}{answer.seconds:>9.4f} s" for answer in (ours, theirs))
        print(f"  {name:<32}", *both, sep="  ", file=sys.stderr)
        if {ours.verdict, theirs.verdict} == {"holds", "violated"}:
            sys.exit(f"the verdicts on {name} differ")
    least = min(theirs.seconds / ours.seconds for _, ours, theirs in answers)
    sides = side("acasxu", [a[1] for a in answers]), side("Veritas", [a[2] for a in answers])
    report(f"{work}: {len(answers)} queries", *sides, f"the least ratio on one is {least:.1f}")


def reference(bench: Bench) -> None:
    models = sorted((bench.data / "ensembles").glob("catboost_*.json.gz"))
    if not models:
        print(f"The reference queries are left out: {bench.data / 'ensembles'} has no models.\n")
        return
    queries = [published(number) for number in range(3, 11)]
    chosen = models[2:3] if bench.short else models
    compare("Reference models", [each for model in chosen for each in ask(bench, model, queries)])


def hard(bench: Bench) -> None:
    rows, rounds = (20_000, 10) if bench.short else (200_000, 200)
    models = [bench.work / "xgboost-hard.json", bench.work / "lightgbm-hard.txt"]
    for peer, model in zip(("xgboost", "lightgbm"), models, strict=True):
        bench.peer("learning_peer.py", peer, model, *bench.samples(rows), "--rounds", rounds)
    places = ["--networks", bench.network.parent, "--out", "costs", "--regions", "1_1"]
    settings = ["--set=model.paper.objective=costs", f"--set=model.paper.trees={rounds}"]
    bench.acasxu("train", *places, *settings, "--samples", 2 * rows)
    models.append(
        (bench.work / "costs/models/paper/1_1.acasxu").rename(bench.work / "costs.acasxu")
    )

    answers = []
    for model in models:
        queries = [published(6), published(10)]
        queries += [query for number in (8, 6, 7) for query in near_zero(bench, model, number)]
        answers += ask(bench, model, queries)
    compare("Hard set", answers)


def near_zero(bench: Bench, model: Path, number: int) -> list[Query]:
    """In a property's box, a bound on COC - SL that just holds and one that just fails."""
    run = bench.acasxu("range", model, "COC - SL", "--property", f"phi{number}", "--json")
    ends = [end for each in run.figures["ranges"] for end in each["reached"]]
    lowest, highest = min(ends), max(ends)
    step, boxes = NEAR * (highest - lowest), published(number).boxes
    bounds = {"above": highest + step, "below": highest - step}
    rival = ADVISORIES.index("SL")
    return [Query(f"box {number}, just {s}", boxes, [], rival, b) for s, b in bounds.items()]
