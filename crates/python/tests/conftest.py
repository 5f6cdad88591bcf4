import json
import subprocess
import sys
from pathlib import Path

import pytest

import acasxu

REGION = "3_3"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def samples():
    return acasxu.sample(REGION, 6000, demo=True)


@pytest.fixture(scope="session")
def model(samples):
    return acasxu.train(samples.train, trees=8, depth=5)


@pytest.fixture(scope="session")
def near():
    """A property that the model violates."""
    return acasxu.Property("advisory is SR", {"rho": (0, "3kft")}, name="near")


@pytest.fixture
def command():
    """Runs the installed command, and gives what it printed: as JSON, if that was asked for."""

    def run(*arguments):
        program = Path(sys.executable).with_name("acasxu")
        done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run
