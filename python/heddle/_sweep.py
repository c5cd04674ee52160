"""Runs functions and programs on many configurations."""

import itertools
import json
import os
import pickle
import subprocess
import tempfile
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from . import _command, _kept, _native
from ._device import Device, Setting, as_settings, from_setting
from ._errors import HeddleError, HeddleWarning, InputError, from_details, translated
from ._kernel import StrPath
from ._results import Figure, Stats

if TYPE_CHECKING:
    from distributed import Client

Function = Callable[[Device], object]
Program = Function | StrPath
Row = dict[str, Any]

MOST_CONFIGURATIONS = 4096


@dataclass(frozen=True)
class Options:
    config: StrPath
    keys: Mapping[str, Setting]
    vary: Mapping[str, Sequence[Setting]]
    client: "Client | None"
    check: bool
    jobs: int | None
    fresh: bool


def sweep(
    programs: Program | Iterable[Program] | Mapping[str, Function],
    vary: Mapping[str, Iterable[Setting]],
    client: "Client | None" = None,
    *,
    config: StrPath = "default",
    check: bool = True,
    jobs: int | None = None,
    fresh: bool = False,
    **keys: Setting,
) -> pd.DataFrame:
    """Runs each program on each combination of the values in `vary`, and gives a row for each run.

    A program is a function, which is called with a device and may return a dict of more columns.
    Or it is what `heddle sweep` takes: an example, a command or a suite. `config` and any further
    keywords give the other keys. The runs go to Dask's `client`, or else to `jobs` threads. A run
    that an earlier sweep has finished is not done again, unless you ask for it `fresh`.
    """
    axes = {key: [it] if isinstance(it, str) else list(it) for key, it in vary.items()}
    count = np.prod([len(it) for it in axes.values()], dtype=float)
    if not axes or not 0 < count <= MOST_CONFIGURATIONS:
        raise InputError(f"`vary` must give from 1 to {MOST_CONFIGURATIONS} configurations")
    options = Options(config, keys, axes, client, check, jobs, fresh)
    functions, commands = _sorted_out(programs)
    rows = _run_functions(functions, options) + _run_commands(commands, options)
    return _table(rows, list(axes))


def plot(table: pd.DataFrame, path: StrPath | None = None) -> Figure:
    """Draws a sweep's speed-ups for each program, and their geometric mean. `path` gets the SVG."""
    labels = list(table["configuration"].unique())
    programs = []
    for name, rows in table.groupby("program", sort=False):
        speedups = rows.groupby("configuration")["speedup"].first().reindex(labels)
        programs.append((str(name), [None if pd.isna(it) else float(it) for it in speedups]))
    figure = Figure(_native.plot(labels, programs))
    if path:
        figure.save(path)
    return figure


def _sorted_out(
    programs: Program | Iterable[Program] | Mapping[str, Function],
) -> tuple[dict[str, Function], list[str]]:
    """The functions by their names, and the rest."""
    if isinstance(programs, Mapping):
        if not all(map(callable, programs.values())):
            raise InputError("only functions can be named in a dict; name a command in a suite")
        return dict(programs), []
    is_one = callable(programs) or isinstance(programs, str | os.PathLike)
    listed: list[Any] = [programs] if is_one else list(programs)  # type: ignore[arg-type]
    functions = {getattr(it, "__name__", "function"): it for it in listed if callable(it)}
    commands = [os.fspath(it) for it in listed if not callable(it)]
    if not listed or len(functions) + len(commands) < len(listed):
        raise InputError("give some programs, and a dict of names for functions that share one")
    return functions, commands


def _measure(
    function: Function | bytes, settings: Row, check: bool, stop: threading.Event | None
) -> Row:
    """One run, as a row of `heddle sweep --json`, with the `files` that it read."""
    launches: list[Stats] = []

    def heed() -> None:
        if stop and stop.is_set():
            raise CancelledError

    try:
        with _kept.watching() as files:
            device = Device(check=check, threads=1, **settings)
            device._on_launch, device._on_progress = launches.append, heed
            result = (pickle.loads(function) if isinstance(function, bytes) else function)(device)
    except HeddleError as error:
        return {"checked": False, "warnings": error.warnings, "error": {"message": str(error)}}
    found = {(it["kind"], it["file"], it["line"]): it for one in launches for it in one.warnings}
    counters: Counter[str] = Counter()
    for launch in launches:
        counters.update(launch.counters)
    return {
        "counters": dict(counters),
        "checked": all(it.checked for it in launches),
        "warnings": list(found.values()),
        "results": _results(result),
        "files": files,
    }


def _results(result: object) -> Row:
    """The columns for what a function has returned."""
    if result is None or isinstance(result, Stats):
        return {}
    columns = result if isinstance(result, Mapping) else {"result": result}
    return dict(json.loads(json.dumps(dict(columns), default=_as_list)))


def _as_list(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a sweep's table cannot hold a {type(value).__name__}")


@contextmanager
def _executor(options: Options, stop: threading.Event) -> Iterator[Executor]:
    """Whatever ends the sweep also ends the runs that are left."""
    executor: Executor = (
        options.client.get_executor(pure=False, retries=1)  # type: ignore[no-untyped-call]
        if options.client
        else ThreadPoolExecutor(options.jobs or os.cpu_count())
    )
    try:
        yield executor
    finally:
        stop.set()
        if options.client:
            executor.shutdown(wait=False)
        else:
            executor.shutdown(cancel_futures=True)


def _configurations(options: Options) -> Iterator[Row]:
    """Every key of each, with the last axis changing fastest."""
    for values in itertools.product(*options.vary.values()):
        keys = {**options.keys, **dict(zip(options.vary, values, strict=True))}
        with translated():
            settings = _native.settings(options.config, as_settings(keys))
        yield {key: from_setting(value) for key, value in settings}


def _run_functions(functions: dict[str, Function], options: Options) -> list[Row]:
    configurations, start, stop = list(_configurations(options)), time.time(), threading.Event()
    rows, waiting = [], {}
    # A run may change what its function refers to, so all are pickled before any starts.
    codes = {name: _pickled(name, it, options) for name, it in functions.items()}
    with _executor(options, stop) as executor:
        for (name, code), settings in itertools.product(codes.items(), configurations):
            row: Row = {"program": name, "settings": {key: settings[key] for key in options.vary}}
            kept = _kept.Kept(code, (settings, options.check)) if code else None
            if record := kept and not options.fresh and kept.find():
                row.update(record, kept=True)
            else:
                function, event = (code, None) if options.client else (functions[name], stop)
                assert function is not None
                future = executor.submit(_measure, function, settings, options.check, event)
                waiting[future] = row, kept
            rows.append(row)
        for future in tqdm(
            as_completed(waiting), total=len(waiting), unit="run", delay=1, leave=False
        ):
            (row, kept), record = waiting[future], future.result()
            row.update(record, kept=False)
            if kept and "error" not in record:
                kept.add(record, start)
    return rows


def _pickled(name: str, function: Function, options: Options) -> bytes | None:
    try:
        return _kept.pickled(function)
    except (TypeError, pickle.PicklingError) as error:
        if options.client:
            raise
        warnings.warn(f"the runs of `{name}` are not kept: {error}", HeddleWarning, stacklevel=5)
        return None


def _run_commands(commands: list[str], options: Options) -> list[Row]:
    if not commands:
        return []
    line = [str(_command.script()), "sweep", "--json", f"--config={os.fspath(options.config)}"]
    line += [f"--set={it}" for it in as_settings(options.keys)]
    for key, values in options.vary.items():
        texts = (as_settings({key: it})[0].removeprefix(f"{key}=") for it in values)
        line.append(f"--vary={key}={','.join(texts)}")
    line += ["--no-check"] * (not options.check) + ["--fresh"] * options.fresh
    line += [f"--jobs={options.jobs}"] if options.jobs else []
    if options.client and options.client.scheduler:
        line.append(f"--cluster={options.client.scheduler.address}")
    with tempfile.TemporaryFile("w+") as errors:
        done = subprocess.run(
            [*line, "--", *commands], stdout=subprocess.PIPE, stderr=errors, check=False
        )
        errors.seek(0)
        reply = json.loads(done.stdout or "{}")
        if "error" in reply or "configurations" not in reply:
            raise from_details({"status": done.returncode, "message": errors.read().strip()})
    return list(reply["configurations"])


def _table(rows: list[Row], keys: list[str]) -> pd.DataFrame:
    """The speed-up is over each program's run on the first configuration."""
    flat, baselines = [], dict[str, float]()
    for row in rows:
        counters = row.get("counters", {})
        cycles, instructions = (
            row.get(it, counters.get(it)) for it in ["cycles", "warp_instructions"]
        )
        baseline = baselines.setdefault(row["program"], cycles or np.nan)
        settings = {
            key: from_setting(as_settings({"": row["settings"][key]})[0][1:]) for key in keys
        }
        own = {
            "program": row["program"],
            "configuration": " ".join(as_settings(settings)),
            **settings,
            "cycles": cycles,
            "speedup": baseline / cycles if cycles else np.nan,
            "ipc": instructions / cycles if cycles else np.nan,
        }
        rest = {
            **counters,
            "checked": row["checked"],
            "warnings": row["warnings"],
            "error": row.get("error", {}).get("message"),
        }
        results = row.get("results", {})
        # What a function returns may not hide what was measured.
        named = {f"result_{it}" if it in own or it in rest else it: results[it] for it in results}
        flat.append({**own, **named, **rest, "cycles": cycles})
    return pd.DataFrame(flat)
