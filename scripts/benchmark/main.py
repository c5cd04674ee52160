"""The command line of scripts/bench."""

import argparse
import sys

import cycles
import launches
import memory
import options
import speed
from heddle import Failure


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measures cycles and simulation speed against targets."
    )
    parser.add_argument(
        "table",
        nargs="?",
        choices=["cycles", "speed", "memory", "launches", "report", "options", "area"],
        help="by default, cycles and speed",
    )
    parser.add_argument(
        "--repeats", type=int, default=5, metavar="N", help="runs for each time (default: 5)"
    )
    parser.add_argument(
        "--no-board",
        action="store_true",
        help="leaves out the simulated board, which takes minutes",
    )
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")

    met = True
    try:
        if arguments.table in (None, "cycles"):
            met &= cycles.report(with_board=not arguments.no_board)
        if arguments.table in (None, "speed"):
            met &= speed.report(arguments.repeats)
        if arguments.table == "memory":
            met &= memory.report()
        if arguments.table == "launches":
            met &= launches.report(arguments.repeats)
        if arguments.table == "options":
            options.cycles()
        if arguments.table == "area":
            options.area()
        if arguments.table == "report":
            import page  # The others work without Playwright.

            met &= page.report()
    except (Failure, OSError) as error:
        print(f"scripts/bench: {error}", file=sys.stderr)
        return 2
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
