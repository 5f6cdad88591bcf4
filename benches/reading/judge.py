"""Counts how the models of `make.py` are read. No networks are at hand, as on a user's machine.

    python benches/reading/judge.py ACASXU FOLDER

It fails if an honest model is refused.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

ADVISORIES = ["COC", "WL", "WR", "SL", "SR"]
HONEST = ("none", "another policy")
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "ACASXU_NETWORKS"}

Model = dict[str, Any]


def predict(program: str, folder: Path, model: Model, *flags: str) -> tuple[bool | None, str]:
    """Whether it gives the model's own advisories, or None if it refuses; and what it says."""
    command = [program, "predict", folder / model["file"], folder / "rows.csv", *flags]
    ran = subprocess.run(command, check=False, capture_output=True, text=True, env=ENVIRONMENT)
    if ran.returncode != 0:
        return None, ran.stderr
    found = [ADVISORIES.index(line.rsplit(",", 1)[1]) for line in ran.stdout.splitlines()[1:]]
    same = sum(ours == own for ours, own in zip(found, model["advisories"], strict=True))
    # A row or two may lie on a tie, or within rounding of a threshold.
    return same >= len(found) - 2, ran.stderr


def outcome(program: str, folder: Path, model: Model) -> tuple[str, str]:
    region = ("--region", model["region"])
    is_right, said = predict(program, folder, model, *region)
    if is_right is None and model["fault"] in HONEST:
        return "REFUSED", said
    if is_right is None:
        needs_region = "advisories" in said and predict(program, folder, model)[0] is not None
        return "refused, given its region" if needs_region else "refused", said
    if not is_right or model["fault"] == "normalised costs":
        return "MISREAD", said
    return "read rightly" if model["fault"] in HONEST else "misread, with the same advisories", said


def main(program: str, name: str) -> int:
    folder = Path(name)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for model in json.loads((folder / "models.json").read_text()):
        result, said = outcome(program, folder, model)
        counts[model["fault"]][result] += 1
        if result.isupper():
            facts = {key: value for key, value in model.items() if key != "advisories"}
            print(result, *facts.values(), said.strip(), file=sys.stderr)
        elif flags := re.search(r"if that is so, add `([^`]*)`", said):
            is_right = predict(program, folder, model, *flags[1].split())[0]
            counts["the flags of a refusal"]["right" if is_right else "not all right"] += 1
    for fault, results in sorted(counts.items()):
        print(f"{fault:24}", "; ".join(f"{count} {what}" for what, count in results.most_common()))
    return int(any(counts[fault]["REFUSED"] for fault in HONEST))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
