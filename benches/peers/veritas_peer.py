"""Veritas's answers to some queries about a model in VoTE's format, as JSON.

Only its searches are timed, not building its model or turning that toward a query.
"""

import json
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import veritas

OUTPUTS = 5


def read_scores(path: Path) -> Any:
    """The model with its costs negated, since the highest output wins in Veritas."""
    ensemble = veritas.AddTree(OUTPUTS, veritas.AddTreeType.REGR)
    for stored in json.loads(path.read_text())["trees"]:
        tree = ensemble.add_tree()
        pending = [(0, tree.root())]
        while pending:
            old, new = pending.pop()
            if stored["left"][old] < 0:
                for output, cost in enumerate(stored["value"][old]):
                    tree.set_leaf_value(new, output, -cost)
                continue
            # Veritas goes left below a threshold, and VoTE at it too.
            above = math.nextafter(stored["threshold"][old], math.inf)
            tree.split(new, stored["feature"][old], above)
            pending.append((stored["left"][old], tree.left(new)))
            pending.append((stored["right"][old], tree.right(new)))
    return ensemble


def searches(scores: Any, query: dict[str, Any]) -> Iterator[tuple[Any, Any, float]]:
    """For each way to violate the query: a model, what to maximise, and the value that violates."""
    for output in query["forbidden"]:
        turned = scores.copy()
        turned.swap_class(output)
        yield turned, veritas.HeuristicType.MULTI_MAX_MAX_OUTPUT_DIFF, 0.0
    if not query["forbidden"]:
        difference = scores.contrast_classes(query["rival"], 0)
        yield difference, veritas.HeuristicType.MAX_OUTPUT, query["bound"]


def answer(scores: Any, query: dict[str, Any], timeout: float) -> tuple[str, float]:
    seconds = 0.0
    for model, heuristic, unsafe in searches(scores, query):
        for box in query["boxes"]:
            config = veritas.Config(heuristic)
            config.ignore_state_when_worse_than = unsafe
            config.stop_when_num_solutions_exceeds = 1
            config.stop_when_optimal = False
            sides = [veritas.Interval(lo, math.nextafter(hi, math.inf)) for lo, hi in box]
            start = time.process_time()
            search = config.get_search(model, list(enumerate(sides)))
            reason = veritas.StopReason.NONE
            while reason == veritas.StopReason.NONE:
                late = seconds + time.process_time() - start > timeout
                reason = veritas.StopReason.OUT_OF_TIME if late else search.steps(20)
            seconds += time.process_time() - start
            if search.num_solutions() > 0:
                return "violated", seconds
            if reason != veritas.StopReason.NO_MORE_OPEN:
                return "unknown", seconds
    return "holds", seconds


def main() -> None:
    model, queries, timeout = sys.argv[1:]
    scores = read_scores(Path(model))
    each = json.loads(Path(queries).read_text())
    print(json.dumps([answer(scores, query, float(timeout)) for query in each]))


if __name__ == "__main__":
    main()
