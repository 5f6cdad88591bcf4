"""Points the native module at what this Python has installed."""

import functools
import importlib.util
import os
import sys
from pathlib import Path


@functools.cache
def prepare() -> None:
    """Sets each variable that the user has not."""
    os.environ.setdefault("ACASXU_PYTHON", sys.executable)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = importlib.util.find_spec("onnxruntime")
    if runtime and runtime.origin:
        libraries = Path(runtime.origin).parent / "capi"
        for pattern in ("libonnxruntime.*", "onnxruntime.dll"):
            for library in libraries.glob(pattern):
                os.environ.setdefault("ORT_DYLIB_PATH", str(library))
