"""Proving networks: VNN-COMP's instances, Marabou beside us, and queries on random boxes."""

import csv
import importlib.util
import math
import random
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from harness import Bench, Run, Side, report
from verifying import ADVISORIES, DOMAIN, Box, box_table

# Marabou gets every so many of the 186 instances, and this many CPU seconds for each.
SAMPLE_STEP = 11
MARABOU_SECONDS = 20
# Where a query on a random box puts its bound, as a part of the range from the maximum.
OFFSETS = {"holds": 0.02, "violated": -0.003}
RANGE_NODES = 20_000
QUERY_SECONDS = 10

Instance = tuple[Path, Path, str]


def table(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        print(f"The instances of {path} are left out: it is missing.\n")
        return []
    with path.open() as file:
        return list(csv.DictReader(file))


def acas_xu(bench: Bench) -> list[Instance]:
    """Each network and VNN-LIB file, with the answer that the competition agreed on."""
    return [
        (
            bench.network_of(row["network"]),
            bench.data / "vnnlib" / f"prop_{row['property']}.vnnlib",
            "unsat" if row["verdict"] == "holds" else "sat",
        )
        for row in table(bench.data / "networks" / "verdicts.csv")
    ]


def answer(bench: Bench, instance: Instance, *flags: object) -> Run:
    network, query, agreed = instance
    run = bench.acasxu("verify", network, "--property", query, "--vnncomp", *flags)
    if run.printed.split()[0] != agreed:
        sys.exit(f"{query} on {network} is {agreed}, but we say {run.printed}")
    return run


def total(runs: list[Run]) -> tuple[float, float, str]:
    seconds = [run.cpu_seconds for run in runs]
    slowest = f"{len(runs)} processes; the slowest took {max(seconds):.3f} s"
    return sum(seconds), max(run.megabytes for run in runs), slowest


def competition(bench: Bench) -> None:
    others = [
        (
            bench.data / "vnncomp" / row["onnx"],
            bench.data / "vnncomp" / row["vnnlib"],
            row["verdict"],
        )
        for row in table(bench.data / "vnncomp" / "instances.csv")
    ]
    regions = [f"{previous}_{tau}" for previous in range(1, 6) for tau in range(1, 10)]
    step = 9 if bench.short else 1
    parts = {
        "ACAS Xu": [answer(bench, each) for each in acas_xu(bench)[::step]],
        "properties/": [
            bench.acasxu("verify", bench.network_of(region), "--region", region)
            for region in regions[::step]
        ],
        "other networks": [answer(bench, each, "--raw") for each in others[::step]],
    }
    print("VNN-COMP's instances, whole processes on all threads")
    print(*(Side(name, *total(runs)) for name, runs in parts.items() if runs), "", sep="\n")


def threads(bench: Bench) -> None:
    def seconds(count: int) -> tuple[float, float]:
        run = bench.acasxu("verify", bench.network_of("3_3"), "-p2", "--json", "--threads", count)
        return run.figures["verdicts"][0]["seconds"], run.wall_seconds

    rounds = [(*seconds(1), *seconds(2)) for _ in range(3 if bench.short else 21)]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    print(f"phi2 on 3_3, wall-clock medians of {len(rounds)} runs on one thread and on two")
    for name, (one, two) in {"the search": medians[0::2], "the process": medians[1::2]}.items():
        print(f"  {name:<14}{one:>10.3f} s{two:>10.3f} s  ratio {one / two:.2f}")
    print()


@dataclass
class Query:
    name: str
    ours: Callable[[], Run]
    """Our run on it, which prints `sat` or `unsat` first."""
    theirs: tuple[Path, Path]
    """The network and the VNN-LIB file that Marabou gets."""


def beside_marabou(bench: Bench, queries: Iterable[Query]) -> None:
    if importlib.util.find_spec("maraboupy") is None:
        print("Marabou is left out: `pip install maraboupy` needs Python 3.12 or older.\n")
        return
    ours, theirs = [], []
    for query in queries:
        run = bench.module("maraboupy", *query.theirs, "--verbosity", 0, limit=MARABOU_SECONDS)
        own = query.ours()
        said, verdict = {"sat", "unsat"}.intersection(run.printed.split()), own.printed.split()[0]
        times = f"{own.cpu_seconds:>9.4f} s{run.cpu_seconds:>9.2f} s"
        print(f"  {query.name:<14} {verdict:<6}{times}", *said or ["unfinished"], file=sys.stderr)
        if said - {verdict}:
            sys.exit(f"the verdicts on {query.theirs[1]} and {query.theirs[0]} differ")
        if said:
            ours.append(own)
            theirs.append(run)
    if ours:
        ratios = [b.cpu_seconds / a.cpu_seconds for a, b in zip(ours, theirs, strict=True)]
        report(
            f"The {len(ours)} that Marabou finished in {MARABOU_SECONDS} s, whole processes",
            Side("acasxu", *total(ours)),
            Side("Marabou", *total(theirs)),
            f"on one: least {min(ratios):.0f}, median {statistics.median(ratios):.0f}",
        )


def marabou(bench: Bench) -> None:
    def query(instance: Instance) -> Query:
        network, asked, _ = instance
        ours = partial(answer, bench, instance, "--threads", 1)
        return Query(f"{network.name} {asked.stem:<8}", ours, (network, asked))

    sample = acas_xu(bench)[::SAMPLE_STEP]
    beside_marabou(bench, map(query, sample[-3:] if bench.short else sample))


def untrained(path: Path, draw: random.Random) -> Path:
    """A network of ACAS Xu's shape and units, with weights as training would begin with."""
    widths = [5, *[50] * 6, 5]
    lows, highs = zip(*DOMAIN.values(), strict=True)
    means = [(lo + hi) / 2 for lo, hi in DOMAIN.values()]
    spans = [hi - lo for lo, hi in DOMAIN.values()]
    rows: list[list[float]] = [[len(widths) - 1, 5, 5, 50], [*widths], [0], [*lows], [*highs]]
    rows += [[*means, 0], [*spans, 100]]
    for inputs, outputs in pairwise(widths):
        rows += [
            [draw.gauss(0, math.sqrt(2 / inputs)) for _ in range(inputs)] for _ in range(outputs)
        ]
        rows += [[draw.gauss(0, 0.1)] for _ in range(outputs)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def random_boxes(bench: Bench) -> Iterator[tuple[Path, str, Box]]:
    """A network, an output and a box. Every fifth network is untrained."""
    for number in range(1 if bench.short else 25):
        draw = random.Random(number)
        ends = [(draw.uniform(*side), draw.uniform(*side)) for side in DOMAIN.values()]
        network = bench.network_of(f"{draw.randint(1, 5)}_{draw.randint(1, 9)}")
        if number % 5 == 4:
            network = untrained(bench.work / f"untrained_{number}.nnet", draw)
        yield network, draw.choice(ADVISORIES), [(min(each), max(each)) for each in ends]


def boxes(bench: Bench) -> None:
    runs, unknown, unsettled = [], 0, 0
    for network, output, box in random_boxes(bench):
        sides = [f"--box={name}={lo}..{hi}" for name, (lo, hi) in zip(DOMAIN, box, strict=True)]
        ranged = bench.acasxu(
            "range", network, output, *sides, "--json", "--node-budget", RANGE_NODES
        )
        (found,) = ranged.figures["ranges"]
        lowest, highest = found["reached"]
        if lowest == highest:
            print(f"  {network.name:<36}is constant on its box", file=sys.stderr)
            continue
        unsettled += not found["finished"]
        line = f"  {network.name:<36}range {ranged.cpu_seconds:>6.2f} s {found['finished']!s:<6}"
        for expected, offset in OFFSETS.items():
            bound = highest + offset * (highest - lowest)
            (bench.work / "box.toml").write_text(
                f'require = "{output} < {bound!r}"\n{box_table(box)}'
            )
            runs.append(run := bench.acasxu("verify", network, "-p", "box.toml", "--json"))
            (record,) = run.figures["verdicts"]
            unknown += record["verdict"] == "unknown"
            is_known = expected == "violated" or found["bounds"][1] < bound
            if is_known and record["verdict"] not in (expected, "unknown"):
                sys.exit(f"`range` and `verify` differ on {output} of {network} in {box}")
            line += f"{record['verdict']:>10}{run.cpu_seconds:>7.2f} s{record['nodes']:>8} nodes"
        print(line, file=sys.stderr)
    slow = sum(run.cpu_seconds > QUERY_SECONDS for run in runs)
    median = statistics.median(run.cpu_seconds for run in runs)
    print("Random boxes, whole processes on all threads", Side("acasxu", *total(runs)), sep="\n")
    print(f"  median {median:.3f} s; {slow} over {QUERY_SECONDS} s; {unknown} unknown")
    print(f"  {unsettled} ranges were not settled within {RANGE_NODES} nodes for each end\n")
