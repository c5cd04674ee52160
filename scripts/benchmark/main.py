"""The command line of scripts/bench."""

import argparse
import sys

import checks
import families
import ladders
import launches
import memory
import options
import package
import peer
import scale
import seconds
import speed
import suite
import units
from heddle import Failure


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measures cycles and simulation speed against targets."
    )
    parser.add_argument(
        "table",
        nargs="?",
        choices=[
            "cycles",
            "speed",
            "scale",
            "wheel",
            "peer",
            "board",
            "mechanisms",
            "ladders",
            "checks",
            "memory",
            "launches",
            "report",
            "options",
            "area",
            "units",
            "unit-area",
            "families",
        ],
        help="by default, cycles and speed",
    )
    parser.add_argument(
        "--repeats", type=int, default=5, metavar="N", help="runs for each time (default: 5)"
    )
    parser.add_argument(
        "--no-board",
        action="store_true",
        help="leaves the simulated board, which takes minutes, out of `peer`",
    )
    parser.add_argument(
        "--released", metavar="PROGRAM", help="version 0.1's `heddle`, for `scale` and `board`"
    )
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.table == "board" and not arguments.released:
        parser.error("`board` needs --released")

    met = True
    try:
        if arguments.table in (None, "cycles"):
            met &= suite.report()
        if arguments.table in (None, "speed"):
            met &= speed.report(arguments.repeats)
        if arguments.table == "scale":
            met &= scale.report(arguments.repeats, arguments.released)
        if arguments.table == "wheel":
            met &= package.report()
        if arguments.table == "peer":
            peer.report(with_board=not arguments.no_board)
        if arguments.table == "board":
            met &= seconds.report(arguments.released)
        if arguments.table == "mechanisms":
            suite.mechanisms()
        if arguments.table == "ladders":
            met &= ladders.report()
        if arguments.table == "checks":
            met &= checks.report(arguments.repeats)
        if arguments.table == "memory":
            met &= memory.report()
        if arguments.table == "launches":
            met &= launches.report(arguments.repeats)
        if arguments.table == "options":
            options.cycles()
        if arguments.table == "area":
            options.area()
        if arguments.table == "units":
            met &= units.report()
        if arguments.table == "unit-area":
            units.area()
        if arguments.table == "families":
            met &= families.report()
        if arguments.table == "report":
            import page  # The others work without Playwright.

            met &= page.report()
    except (Failure, OSError) as error:
        print(f"scripts/bench: {error}", file=sys.stderr)
        return 2
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
