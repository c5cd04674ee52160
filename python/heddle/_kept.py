"""The runs of Python functions that earlier sweeps have finished.

As for the command, a run has a folder, with a record for each state of the files that it read.
"""

import hashlib
import json
import os
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

from . import _native

# A larger file is known by its size and its time.
MOST_HASHED_BYTES = 16 << 20
# What is installed is known by its folder's time, and the system's own files never stay the same.
UNWATCHED = tuple(os.path.join(it, "") for it in [sys.prefix, sys.base_prefix, "/proc", "/sys"])

_watch = threading.local()


def pickled(function: Callable[..., object]) -> bytes:
    """Its code, with the functions and the values that it refers to."""
    module = sys.modules.get(getattr(function, "__module__", "__main__"))
    registered = cloudpickle.list_registry_pickle_by_value()
    if module is None or module.__name__ in {"__main__", "functools", *registered}:
        return bytes(cloudpickle.dumps(function))
    cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(function))
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    files: dict[str, bool] | None = getattr(_watch, "files", None)
    if event == "open" and files is not None and not isinstance(arguments[0], int):
        is_new = arguments[2] & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY)
        files.setdefault(os.path.abspath(os.fsdecode(arguments[0])), not is_new)


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


@contextmanager
def watching() -> Iterator[list[str]]:
    """Gives a list that ends up with the files that this thread read, and the user's modules."""
    _listen()
    read: list[str] = []
    _watch.files = files = dict[str, bool]()
    try:
        yield read
    finally:
        _watch.files = None
    modules = (it for name, it in sys.modules.copy().items() if not name.endswith("_main__"))
    sources = filter(None, (getattr(it, "__dict__", {}).get("__file__") for it in modules))
    paths = {*(path for path, is_input in files.items() if is_input), *sources}
    read.extend(sorted(it for it in paths if not it.startswith(UNWATCHED) and it[-4:] != ".pyc"))


def _fingerprint(files: Iterable[str], since: float = float("inf")) -> str | None:
    """It changes with any of the files. There is none if one is a pipe, or has changed `since`."""
    digest = hashlib.sha256()
    for path in map(Path, files):
        state: object = path.exists()
        if state and not path.is_dir():
            size, changed = path.stat().st_size, path.stat().st_mtime
            if not path.is_file() or changed > since:
                return None
            is_small = size <= MOST_HASHED_BYTES
            state = hashlib.sha256(path.read_bytes()).digest() if is_small else (size, changed)
        digest.update(repr((path, state)).encode())
    return digest.hexdigest()


class Kept:
    """The records of one function on one configuration."""

    def __init__(self, function: bytes, options: object) -> None:
        installed = [
            os.stat(it).st_mtime for it in (_native.__file__, sysconfig.get_path("purelib"))
        ]
        name = hashlib.sha256(function + repr((options, installed, os.getcwd())).encode())
        cache_folder = _native.cache_folder()
        self.folder = cache_folder and cache_folder / "runs" / name.hexdigest()

    def find(self) -> dict[str, Any] | None:
        for path in self.folder.glob("*") if self.folder else []:
            with suppress(OSError, ValueError):
                record = json.loads(path.read_bytes())
                if path.name == _fingerprint(record["files"]):
                    return dict(record)
        return None

    def add(self, record: dict[str, Any], start: float) -> None:
        """Keeps a run that began after `start`, unless its inputs have changed since."""
        if self.folder and (name := _fingerprint(record["files"], start)):
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as staged:
                json.dump(record, staged)
            os.replace(staged.name, self.folder / name)
