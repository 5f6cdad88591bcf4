"""Runs the commands in the README and in docs/, and checks the output that they show.

    python scripts/check_manual.py [--study DIR] [--update] [PAGE]...

`acasxu` and `acasxu-check` are taken from PATH. Each page starts in a folder of its own, as it is
after `acasxu init && acasxu run`. CONTRIBUTING.md says how a page marks its code blocks.
"""

import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
# Their commands take from ten minutes to hours, so only their links are checked.
NOT_RUN = {"performance.md"}
FENCE = re.compile(r"^( *)```(\w*)(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
COMMENT = re.compile(r"\s+# .*$")
DURATION = re.compile(r"\d[\d.,]* (µs|ms|s)\b")
TIMED_TABLE = re.compile(r" train s\n(?:.+\n)*")


@dataclass
class Command:
    text: str
    exit_code: int = 0
    shown: str | None = None
    """The output that the page shows, if it shows any."""
    shown_at: int = 0


def commands(language: str, body: str, offset: int) -> Iterator[Command]:
    """The commands of an `sh` or `console` block whose body starts at `offset` in the page."""
    line = r"(?P<command>(?:.*\\\n)*.+)\n"
    pattern = rf"^\$ {line}(?P<shown>(?:(?!\$ ).*\n)*)" if language == "console" else f"^{line}"
    for found in re.finditer(pattern, body, re.MULTILINE):
        stated = re.search(r"# .*exits with (\d+)", found["command"])
        command = Command(COMMENT.sub("", found["command"]), int(stated[1]) if stated else 0)
        if language == "console":
            command.shown, command.shown_at = found["shown"], offset + found.start("shown")
        yield command


def made_small(command: str, flags: str) -> str:
    """The command with these flags, in place of any values that it gives them itself."""
    for flag in set(re.findall(r"--[\w-]+", flags)) - {"--set"}:
        command = re.sub(rf" {flag} \S+", "", command)
    return f"{command} {flags}"


def matches(shown: str, printed: str, numbers_vary: bool) -> bool:
    """Whether the two agree but for spacing, blank lines, durations and what `…` leaves out."""

    def lines(text: str) -> list[str]:
        text = DURATION.sub("TIME", text)
        text = TIMED_TABLE.sub(lambda table: re.sub(r"[\d.,]+\n", "TIME\n", table[0]), text)
        if numbers_vary:
            text = re.sub(r"\d[\d.,]*", "NUMBER", text)
        return [" ".join(line.split()) for line in text.splitlines() if line.strip()]

    pattern = "".join(
        r"(?:.*\n)*?" if line == "…" else re.escape(line).replace("…", ".*") + r"\n"
        for line in lines(shown)
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in lines(printed))) is not None


def shell(text: str, folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", text],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )


def run_page(page: Path, folder: Path, update: bool, counts: Counter[str]) -> Iterator[str]:
    """Runs the page's blocks in order, and yields what went wrong."""
    text = page.read_text()
    edits = []
    for block in FENCE.finditer(text):
        indent, language, tags, body = block.groups()
        tag = dict(word.split("=", 1) for word in shlex.split(tags))
        if indent or tag.keys() - {"file", "skip", "small", "vary"}:
            yield f"the block {block[0].splitlines()[0]!r} is indented or has an unknown tag"
            continue
        if "file" in tag:
            (folder / tag["file"]).write_text(body)
            continue
        if language in ("sh", "console"):
            work = list(commands(language, body, block.start(4)))
        elif language == "python":
            work = [Command(f"python -c {shlex.quote(body)}")]
        elif language == "toml":
            (folder / "block.toml").write_text(body)
            work = [Command("acasxu run --config block.toml --dry-run")]
        else:
            continue
        if "skip" in tag:
            counts["skipped"] += len(work)
            continue

        for command in work:
            counts["run"] += 1
            done = shell(made_small(command.text, tag.get("small", "")), folder)
            printed = done.stderr if done.returncode == 2 else done.stdout
            if done.returncode != command.exit_code:
                ending = "\n".join((done.stdout + done.stderr).splitlines()[-15:])
                yield f"$ {command.text}\nexited with {done.returncode}:\n{ending}"
            elif command.shown is None or matches(command.shown, printed, "vary" in tag):
                counts["with their output"] += command.shown is not None
            elif update:
                edits.append((command.shown_at, len(command.shown), printed))
            else:
                lines = command.shown.splitlines(), printed.splitlines()
                difference = difflib.unified_diff(*lines, "shown", "printed", lineterm="")
                yield "\n".join([f"$ {command.text}", *difference])

    for start, length, printed in reversed(edits):
        text = text[:start] + printed + text[start + length :]
    if edits:
        page.write_text(text)


def broken_links(page: Path) -> Iterator[str]:
    def prose(file: Path) -> str:
        return FENCE.sub("", file.read_text())

    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"the link to {path} leads nowhere"
        elif anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            if anchor not in (
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ):
                yield f"{target.name} has no heading #{anchor}"


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the commands in the manual.")
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE")
    parser.add_argument("--study", type=Path, help="a folder that keeps the default run for reuse")
    parser.add_argument("--update", action="store_true", help="paste output that has changed")
    arguments = parser.parse_args()
    every_page = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]

    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        # The pages get this Python, but not an `acasxu` that is installed beside it.
        program = shutil.which("acasxu") or sys.exit("Put acasxu on PATH.")
        first = [str(Path(file).absolute().parent) for file in (program, sys.executable)]
        os.environ["PATH"] = os.pathsep.join([*first, os.environ["PATH"]])
        os.environ |= {"ACASXU_PYTHON": sys.executable, "XDG_STATE_HOME": f"{scratch}/state"}
        study = arguments.study or Path(scratch, "study")
        study.mkdir(parents=True, exist_ok=True)
        done = shell("acasxu init && acasxu fetch && acasxu run", study)
        if done.returncode:
            sys.exit(done.stderr)
        # The pages find the networks in ./networks, as their readers do.
        os.environ.pop("ACASXU_NETWORKS", None)

        for page in arguments.pages or every_page:
            start, folder = time.monotonic(), Path(scratch, "page")
            shutil.copytree(study, folder)
            shutil.copytree(REPOSITORY / "examples", folder / "examples")
            faults = list(broken_links(page))
            if page.name not in NOT_RUN:
                faults += run_page(page, folder, arguments.update, counts)
            shutil.rmtree(folder)
            print(f"{page.name}: {'FAILED' if faults else 'ok'} ({time.monotonic() - start:.0f} s)")
            print(*(f"{fault}\n\n" for fault in faults), sep="", end="", flush=True)
            counts["faults"] += len(faults)

    print(
        f"{counts['run']} commands were run, {counts['with their output']} of them with their "
        f"output checked. {counts['skipped']} were skipped. Faults: {counts['faults']}."
    )
    return 1 if counts["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
