"""Run acasxu beside its peers on the same data, on one thread each unless it says otherwise."""

import argparse
import os
import platform
import tempfile
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

import features
import learning
import proving_networks
import verifying
from harness import HERE, Bench


def queries(bench: Bench) -> None:
    # It imports ONNX, whose memory would count toward the peak of every later child.
    import proving_queries

    proving_queries.marabou(bench)


REPOSITORY = HERE.resolve().parents[1]
PEERS = ["catboost", "lightgbm", "xgboost", "scikit-learn", "torch", "onnxruntime", "dtai-veritas"]
PARTS: dict[str, Callable[[Bench], None]] = {
    "oracle": learning.oracle,
    "catboost": learning.catboost,
    "lightgbm": learning.lightgbm,
    "perceptrons": learning.perceptrons,
    "reference": verifying.reference,
    "hard": verifying.hard,
    "networks": proving_networks.competition,
    "threads": proving_networks.threads,
    "marabou": proving_networks.marabou,
    "boxes": proving_networks.boxes,
    "study": learning.study,
    "features": features.table,
    "widths": features.widths,
    "queries": queries,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--short", action="store_true", help="small sizes: under a minute")
    parser.add_argument(
        "--data",
        type=Path,
        default=REPOSITORY.parent / "shared",
        help="a folder with networks/, and any ensembles/, vnnlib/, vnncomp/ (default: ../shared)",
    )
    parser.add_argument("--programs", type=Path, default=REPOSITORY / "target" / "release")
    args = parser.parse_args()
    if unknown := [part for part in args.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")

    print(f"{platform.machine()}, {os.cpu_count()} cores;", end=" ")
    installed = (each for peer in PEERS for each in distributions(name=peer))
    print(", ".join(f"{each.name} {each.version}" for each in installed))
    print("Times are CPU seconds of the work alone. Memory is the peak of the whole process.\n")
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(args.programs.resolve(), args.data.resolve(), Path(work), args.short)
        if not bench.network.exists():
            parser.error(f"{bench.network} is missing: run `acasxu fetch`, then give `--data .`")
        for part in args.parts or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
