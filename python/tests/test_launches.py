"""Compiling, memory and launches."""

import contextlib
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
from common import SCALE, SMALL, InFolder

import heddle
from heddle._command import script

KERNELS = """
struct Pair { int a; float b; };
__constant__ int offsets[2];
__global__ void mix(double *out, Pair pair, long long wide, const short *in) {
    out[threadIdx.x] = double(pair.a) + pair.b + wide + in[threadIdx.x] + offsets[1];
}
__global__ void racy(int *out) {
    __shared__ int last;
    last = threadIdx.x;
    out[threadIdx.x] = *(volatile int *)&last;
    if (threadIdx.x == 0) printf("hello\\n");
}
__global__ void count(volatile unsigned *n) { while (*n != ~0u) *n += 1; }
"""

scale = heddle.compile(SCALE)


class Launches(InFolder):
    def test_a_launch_gives_what_the_command_does(self):
        device = heddle.Device("default", report=True, **SMALL)
        x = device.upload(np.arange(40, dtype=np.float32).reshape(5, 8))
        stats = device.launch(scale, grid=1, block=40, args=[x, 2.5])
        np.testing.assert_array_equal(x.numpy(), np.arange(40).reshape(5, 8) * 2.5)

        Path("k.cu").write_text(SCALE)
        line = ["run", "k.cu", "--block", "40", "--arg", "iota:f32:40", "--arg", "2.5", "--json"]
        line += [f"--set={key}={value}" for key, value in SMALL.items()]
        theirs = json.loads(subprocess.check_output([script(), *line]))
        self.assertEqual((stats.cycles, stats.counters), (theirs["cycles"], theirs["counters"]))
        self.assertEqual((stats.checked, stats.warnings), (True, []))
        self.assertIn("x[threadIdx.x] *= by", stats.report.html)
        self.assertNotIn("<script", stats.report._repr_html_())

    def test_text_and_files_of_every_kind_compile(self):
        Path("k.cu").write_bytes(f"#define A\r\n{SCALE}\r\n".encode("utf-16"))
        Path("k.ptx").write_text(scale.ptx)
        Path("k.s").write_text(scale.assembly)
        kernels = [heddle.compile(it) for it in ["k.cu", Path("k.ptx"), "k.s", scale.ptx]]
        device = heddle.Device(backend="model")
        x = device.upload([1], np.float32)
        for kernel in [*kernels, pickle.loads(pickle.dumps(scale))]:
            self.assertIsNone(device.launch(kernel, 1, 1, [x, 3]).cycles)
        self.assertEqual(x.numpy()[0], 3**5)

        with self.assertRaisesRegex(heddle.CompileError, "kernel.cu:1.*undeclared"):
            heddle.compile("__global__ void k() { nothing(); }")
        with self.assertRaisesRegex(heddle.CompileError, "cannot read missing.cu"):
            heddle.compile("missing.cu")

    def test_structs_variables_and_any_layout_of_an_array_arrive(self):
        mix, device = heddle.compile(KERNELS, "mix"), heddle.Device(backend="model")
        device.variable(mix, "offsets").write([1, 1000])
        values = np.arange(8, dtype=">i2")[::-2]
        pair = np.array([(20, 0.5)], [("a", "i4"), ("b", "f4")])[0]
        out = device.zeros(4, np.float64)
        device.launch(mix, 1, 4, [out, pair, -(2**40), device.upload(values)])
        np.testing.assert_array_equal(out, values + 1020.5 - 2**40)

    def test_a_wrong_type_is_refused(self):
        device = heddle.Device(backend="model")
        x, doubles = device.zeros(32), device.upload(np.zeros(32))
        for args, message in [
            ([doubles, 1.0], "takes f32, and the buffer holds f64"),
            ([np.zeros(32, np.float32), 1.0], "`upload`"),
            ([x, np.float64(1)], "f64"),
            ([x, x], "argument 1"),
            ([x], "2"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(heddle.ArgumentError, message):
                device.launch(scale, args=args)
        with self.assertRaisesRegex(heddle.InputError, "another device"):
            heddle.Device(backend="model").launch(scale, args=[x, 1])
        device.launch(scale, args=[doubles.raw, np.float32(1)])
        with self.assertRaises(TypeError):
            x.write(np.zeros(32))
        for keys in [{"lanez": 4}, {"lanes": 3}, {"backend": "gpu"}, {"backend": "board"}]:
            with self.subTest(keys), self.assertRaises(heddle.InputError):
                heddle.Device(**keys)

    def test_a_buffer_is_freed_with_its_last_reference(self):
        device = heddle.Device(backend="model", memory_bytes=1 << 20)
        for _ in range(4):
            self.assertEqual(device.zeros(600_000, np.uint8).shape, (600_000,))
        with self.assertRaisesRegex(heddle.HeddleError, "memory"):
            [device.zeros(600_000, np.uint8) for _ in range(2)]

    def test_a_fault_and_a_race_carry_their_diagnosis(self):
        device, racy = heddle.Device(**SMALL), heddle.compile(KERNELS, "racy")
        with self.assertRaisesRegex(heddle.KernelFault, "16-byte buffer") as caught:
            device.launch(scale, args=[device.zeros(4), 1])
        self.assertEqual((caught.exception.file, caught.exception.line), ("kernel.cu", 1))

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            with self.assertWarnsRegex(heddle.HeddleWarning, "race"):
                stats = device.launch(racy, 1, 64, [device.zeros(64, np.int32)])
            strict = heddle.Device(backend="model", sanitize=True)
            with self.assertWarns(heddle.HeddleWarning), self.assertRaises(heddle.KernelFault):
                strict.launch(racy, 1, 64, [strict.zeros(64, np.int32)])
        self.assertIn(stats.warnings[0]["line"], [9, 10])
        self.assertEqual(printed.getvalue(), "hello\n" * 2)

    def test_a_long_launch_shows_progress_and_ctrl_c_leaves_the_device_usable(self):
        device, count = heddle.Device(**SMALL), heddle.compile(KERNELS, "count")
        n, shown = device.zeros(1, np.uint32), threading.Event()

        class Terminal(io.StringIO):
            def write(self, text):
                if "count" in text and not shown.is_set():
                    shown.set()
                    os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with contextlib.redirect_stderr(Terminal()), self.assertRaises(KeyboardInterrupt):
            device.launch(count, 1, 1, [n], max_cycles=sys.maxsize)
        self.assertGreater(n.numpy()[0], 0)
        self.assertTrue(device.launch(scale, args=[device.zeros(32), 1]).checked)
