"""Sweeps of functions and of programs, here and on a cluster."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import PROGRAM, SCALE, SMALL, InFolder
from distributed import Client, LocalCluster

import heddle
from heddle._command import script

scale = heddle.compile(SCALE)
SETTINGS = [f"--set={key}={value}" for key, value in SMALL.items()]


def from_file(device):
    with open("calls.txt", "a") as calls:
        calls.write("x")
    x = device.upload(np.ones(int(Path("n.txt").read_text()), np.float32))
    device.launch(scale, 1, x.shape, [x, 2])
    return {"sum": x.numpy().sum()}


def wait_until(is_ready, process):
    while not is_ready():
        assert process.poll() is None
        time.sleep(0.02)


class Sweeps(InFolder):
    def test_a_run_is_repeated_only_when_its_input_or_its_core_changes(self):
        def sweep(*latencies):
            table = heddle.sweep(from_file, {"memory_latency": latencies}, **SMALL)
            return table, len(Path("calls.txt").read_text())

        Path("n.txt").write_text("8")
        first, calls = sweep(5)
        self.assertEqual((calls, list(first["sum"])), (1, [16]))
        table, calls = sweep(5, 200)
        self.assertEqual((calls, table["cycles"][0]), (2, first["cycles"][0]))
        self.assertEqual(table["speedup"][1], table["cycles"][0] / table["cycles"][1])
        self.assertIn("memory_latency=200", heddle.plot(table).svg)

        # That block does not fit, which spoils only its own row.
        Path("n.txt").write_text("96")
        table = heddle.sweep(from_file, {"warps": [2, 3]}, lanes=2, icache_bytes=64)
        self.assertIn("warps", table["error"][0])
        self.assertEqual(table["sum"][1], 192)
        self.assertEqual(sweep(5)[1], 5)

    def test_a_cluster_gives_the_local_table_despite_a_lost_worker_and_an_interruption(self):
        Path("p.cu").write_text(PROGRAM)
        subprocess.check_call([script(), "cc", "p.cu", "-o", "p"])
        Path("suite.txt").write_text("short: ./p 3\nlong: ./p 64\nvecadd\n")
        Path("n.txt").write_text("8")
        vary = {"memory_latency": [5, 9, 40, 90], "scheduler": ["lrr", "gto"]}
        line = [script(), "sweep", "suite.txt", "--size=40", *SETTINGS, "--set=warps=4"]
        line += [f"--vary={key}={','.join(map(str, values))}" for key, values in vary.items()]
        subprocess.check_output([*line, "--csv=local.csv"])
        Path("cache/runs").rename("local runs")

        def finished():
            return len(list(Path("cache/runs").glob("*/[!.]*")))

        cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
        with cluster, Client(cluster) as client:
            line += [f"--cluster={cluster.scheduler_address}", "--csv=cluster.csv", "--json"]
            with subprocess.Popen(line, stdout=subprocess.PIPE) as first:
                wait_until(lambda: finished() >= 2, first)
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
                wait_until(lambda: finished() >= 8, first)
                first.send_signal(signal.SIGINT)
                self.assertIn("of 24 runs had finished", first.communicate()[0].decode())
            before = finished()
            rows = json.loads(subprocess.check_output(line))["configurations"]
            self.assertEqual((len(rows), sum(it["kept"] for it in rows)), (24, before))
            self.assertEqual(Path("cluster.csv").read_text(), Path("local.csv").read_text())

            programs, vary = [from_file, "./p 3"], {"memory_latency": [5]}
            there = heddle.sweep(programs, vary, client, **SMALL)
            pd.testing.assert_frame_equal(there, heddle.sweep(programs, vary, fresh=True, **SMALL))

            fuzz = [script(), *["fuzz", "--programs=3", "--per-core=2", "--json", "--config=small"]]
            totals = [json.loads(subprocess.check_output(fuzz + it)) for it in [[], line[-3:-2]]]
            self.assertEqual(*({**it, "seconds": 0} for it in totals))
