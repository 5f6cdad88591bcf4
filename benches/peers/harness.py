"""Running one side of a comparison in a process of its own, and reporting both."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
# The exit codes of a command that has answered.
VERDICTS = (0, 1, 3)


@dataclass
class Run:
    """What a process printed, and what the whole of it used."""

    printed: str
    cpu_seconds: float
    wall_seconds: float
    megabytes: float

    @property
    def figures(self) -> Any:
        return json.loads(self.printed)


@dataclass
class Bench:
    """Where the programs and the data are."""

    programs: Path
    data: Path
    work: Path
    short: bool

    @property
    def network(self) -> Path:
        return self.network_of("1_1")

    def network_of(self, region: str) -> Path:
        return self.data / "networks" / f"ACASXU_run2a_{region}_batch_2000.onnx"

    def acasxu(self, *arguments: object) -> Run:
        return self._run([self.programs / "acasxu", *arguments], fine=VERDICTS)

    def silently(self, name: str, *arguments: object) -> Run:
        """Drops what it prints. Holding that would add to the peak memory of later children."""
        return self._run([self.programs / name, *arguments], fine=VERDICTS, is_read=False)

    def measure(self, *arguments: object) -> Run:
        return self._run([self.programs / "examples" / "measure", *arguments])

    def peer(self, script: str, *arguments: object) -> Run:
        one_thread = [f"{name}_NUM_THREADS=1" for name in ("OMP", "OPENBLAS", "RAYON")]
        return self._run(["env", *one_thread, sys.executable, HERE / script, *arguments])

    def module(self, name: str, *arguments: object, limit: int) -> Run:
        """A peer's own command, which is killed after `limit` CPU seconds."""
        limited = ["sh", "-c", f'ulimit -t {limit}; exec "$@"', "sh", sys.executable, "-m", name]
        return self._run([*limited, *arguments], fine=(0, -signal.SIGKILL))

    def samples(self, rows: int) -> tuple[Path, Path]:
        """The rows of region 1_1 that `measure` trains and tests on."""
        train, test = (self.work / f"{half}-{rows}.npy" for half in ("train", "test"))
        if not test.exists():
            self.measure("samples", self.network, "--rows", rows, "--train", train, "--test", test)
        return train, test

    def _run(
        self, command: list[object], fine: tuple[int, ...] = (0,), is_read: bool = True
    ) -> Run:
        words = [str(word) for word in command]
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            start = time.perf_counter()
            process = subprocess.Popen(words, stdout=out, stderr=err, cwd=self.work)
            _, status, usage = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            if process.returncode not in fine:
                sys.exit(f"{' '.join(words)} failed:\n{err.read()}")
            unit = 1 if sys.platform == "darwin" else 1024
            cpu_seconds = usage.ru_utime + usage.ru_stime
            printed = out.read() if is_read else ""
            return Run(printed, cpu_seconds, wall_seconds, usage.ru_maxrss * unit / 1e6)


@dataclass
class Side:
    """One tool's figures for one piece of work."""

    tool: str
    seconds: float
    megabytes: float
    result: str

    @staticmethod
    def of(tool: str, run: Run) -> "Side":
        """From a process that timed its own work, and scored it."""
        figures = run.figures
        accuracy = f"accuracy {figures['accuracy']:.4f}"
        return Side(tool, figures["cpu_seconds"], run.megabytes, accuracy)

    def __str__(self) -> str:
        return f"  {self.tool:<14}{self.seconds:>10.3f} s{self.megabytes:>8.0f} MB  {self.result}"


def report(work: str, ours: Side, theirs: Side, *remarks: str) -> None:
    ratio = f"  ratio {theirs.seconds / ours.seconds:>18.2f}"
    print(work, ours, theirs, ratio, *(f"  {remark}" for remark in remarks), "", sep="\n")
    sys.stdout.flush()
