"""Tables of how the times grow: of every feature with its input, and of networks with width."""

import os
import sys
from typing import Any

from harness import Bench

# Timing is noisy, and a sort or a larger share of cache misses adds a little.
MOST_GROWTH = 15
HEADINGS = ["Work", "Small input", "Command, ms", "Its MB", "Python, ms", "Peer", "Its ms", "Ratio"]
LEGEND = f"""
Each pair is for the small input and the large one. A command's time is that of its whole process,
with reading and writing. The ratio is the peer's time over ours in Python. A ! marks a ratio under
1, or a time that grows more than {MOST_GROWTH} times.
"""


def table(bench: Bench) -> None:
    os.environ["ACASXU_NETWORKS"] = str(bench.network.parent)
    # The peers are imported in another process, since a child's peak memory starts at its parent's.
    found = bench.peer("feature_cases.py", int(bench.short)).figures
    print(line(HEADINGS), line(["---"] * len(HEADINGS)), sep="\n")
    for small, large in zip(*found, strict=True):
        print(line([small["work"], small["size"], *cells(bench, [small, large])]))
        sys.stdout.flush()
    print(LEGEND)


def widths(bench: Bench) -> None:
    print("Nanoseconds a row, with three hidden layers of each width")
    print(bench.peer("width_cases.py", int(bench.short)).printed)


def cells(bench: Bench, pair: list[dict[str, Any]]) -> list[str]:
    runs = [bench.silently(*each["command"]) for each in pair if each["command"]]
    ours, theirs = ([each[side] for each in pair if each[side]] for side in ("python", "peer"))
    ratios = [peer / own for own, peer in zip(ours, theirs, strict=False)]
    return [
        times([run.cpu_seconds for run in runs]),
        shown([run.megabytes for run in runs]),
        times(ours),
        pair[0]["peer_name"],
        shown([1000 * each for each in theirs]),
        shown(ratios, is_marked=any(ratio < 1 for ratio in ratios)),
    ]


def times(seconds: list[float]) -> str:
    grows_too_fast = bool(seconds) and seconds[1] > MOST_GROWTH * seconds[0]
    return shown([1000 * each for each in seconds], is_marked=grows_too_fast)


def shown(figures: list[float], is_marked: bool = False) -> str:
    texts = (f"{figure:.0f}" if figure >= 10 else f"{figure:.2g}" for figure in figures)
    return " / ".join(texts) + " !" * is_marked


def line(texts: list[str]) -> str:
    return f"| {' | '.join(texts)} |"
