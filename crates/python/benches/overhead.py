"""What the Python package adds to the same calls from Rust, which take turns with it.

python crates/python/benches/overhead.py MODEL
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import acasxu

ROWS = 1_000_000


def main(file: Path) -> None:
    model, phi1 = acasxu.load(file), acasxu.Property.load("phi1")
    rows = acasxu.sample("1_1", ROWS, demo=True).inputs.astype(np.float64)
    calls: list[tuple[str, int, Callable[[], object]]] = [
        (f"predict {ROWS}", 15, lambda: model.predict(rows)),
        ("predict 1", 2000, lambda: model.predict(rows[:1])),
        ("verify phi1", 2000, lambda: acasxu.verify(model, phi1)),
    ]
    with tempfile.NamedTemporaryFile() as stored:
        rows.tofile(stored.name)
        bench = ["cargo", "bench", "--quiet", "--package=acasxu-python", "--bench=predict", "--"]
        with subprocess.Popen(
            [*bench, str(file.absolute()), stored.name],
            cwd=Path(__file__).parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as rust:
            assert rust.stdin and rust.stdout
            for line, repeats, call in calls:
                theirs, ours = [], []
                for _ in range(repeats):
                    print(line, file=rust.stdin, flush=True)
                    theirs.append(float(rust.stdout.readline()))
                    start = time.perf_counter()
                    call()
                    ours.append(time.perf_counter() - start)
                in_rust, in_python = (statistics.median(each) * 1e6 for each in (theirs, ours))
                print(f"{line}: Rust {in_rust:.0f} µs, Python {in_python:.0f} µs")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
