"""Has a Dask cluster run parts of a command. mod.rs gives the request and reads the replies."""

import json
import os
import signal
import subprocess
import sys
import threading
from itertools import chain, islice
from typing import Any

# A long campaign is given to the scheduler a little at a time.
MOST_WAITING = 2000


def run_part(command: list[str], folder: str, part: int) -> dict[str, Any]:
    """This runs on a worker."""
    line = [*command[:2], f"--part={part}", *command[2:]]
    done = subprocess.run(
        line,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode < 0:
        raise RuntimeError(f"part {part} died of signal {-done.returncode}")
    return {"part": part, "status": done.returncode, "stdout": done.stdout, "stderr": done.stderr}


def main() -> None:
    from distributed import Client, as_completed

    request = json.loads(sys.stdin.readline())
    parts = chain.from_iterable(range(*it) for it in request["parts"])

    def end_with_the_command() -> None:
        # The scheduler then forgets this client's tasks.
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=end_with_the_command, daemon=True).start()
    with Client(request["address"]) as client:  # type: ignore[no-untyped-call]
        finished = as_completed()  # type: ignore[no-untyped-call]

        def submit(count: int) -> None:
            for part in islice(parts, count):
                arguments = request["command"], request["folder"], part
                future = client.submit(run_part, *arguments, pure=False, retries=2)
                finished.add(future)  # type: ignore[no-untyped-call]

        submit(MOST_WAITING)
        for future in finished:
            print(json.dumps(future.result()), flush=True)
            submit(1)


signal.signal(signal.SIGINT, signal.SIG_IGN)
try:
    main()
except ImportError as error:
    sys.exit(f"heddle: --cluster needs Dask: {error}. `pip install distributed` installs it")
except (OSError, RuntimeError, ValueError) as error:
    sys.exit(f"heddle: {error}")
