"""The suite's launches on the simulated 85F, against version 0.1's board in simulated time."""

import csv
import json
import statistics

import board
import heddle
import table

SUITE = heddle.ROOT / "testbenches" / "src" / "suite"
LEAST_SPEED_UP = 2.0
RELEASED_MHZ = 60.0


def arguments(launch: dict[str, str]) -> list[str]:
    """Those of `heddle run`, which both versions take."""
    name, workloads = launch["kernel"], SUITE / "workloads.cu"
    line = ["run", "--json", str(heddle.ROOT / "testbenches" / "kernels" / f"{name}.cu")]
    if f"K {name}(" in workloads.read_text():
        line = ["run", "--json", str(workloads), "--kernel", name]
    for extent in ("grid", "block"):
        line += [f"--{extent}", launch[extent].replace("x", ",")]
    return line + [f"--arg={argument}" for argument in launch["arguments"].split()]


def microseconds(launches: list[dict[str, str]], released: str | None) -> list[float]:
    """Each launch is checked against the model."""
    megahertz = RELEASED_MHZ if released else board.megahertz()
    program = [released] if released else heddle.command()
    with board.simulated((released, megahertz) if released else None) as on_board:
        runs = [heddle.measure([*program, *arguments(it), *on_board]) for it in launches]
    return [json.loads(run.output)["cycles"] / megahertz for run in runs]


def report(released: str) -> bool:
    launches = list(csv.DictReader((SUITE / "launches.csv").read_text().splitlines()))
    times = zip(microseconds(launches, None), microseconds(launches, released), strict=True)
    rows = [["Kernel", "Microseconds", "Version 0.1", "Speed-up"]]
    gains: dict[str, list[float]] = {"all": []}
    for launch, (now, before) in zip(launches, times, strict=True):
        rows.append(
            [f"`{launch['kernel']}`", f"{now:,.0f}", f"{before:,.0f}", f"{before / now:.2f}"]
        )
        for area in ("all", launch["area"]):
            gains.setdefault(area, []).append(before / now)
    table.show("<>>>", *rows)
    means = {area: statistics.geometric_mean(each) for area, each in gains.items()}
    table.show("<>", ["Area", "Geometric mean"], *([a, f"{mean:.2f}"] for a, mean in means.items()))
    met = means["all"] >= LEAST_SPEED_UP
    print(f"The board is {means['all']:.2f} times as fast as 0.1's: {table.verdict(met)}\n")
    return met
