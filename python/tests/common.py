"""What the tests share."""

import contextlib
import os
import tempfile
import unittest
from unittest import mock

# A core that is quick to build.
SMALL = {"lanes": 2, "warps": 2, "icache_bytes": 64}

SCALE = "__global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }"

# It scales as many numbers as its argument says.
PROGRAM = (
    SCALE
    + """
#include <cstdio>
#include <cstdlib>
int main(int, char **arguments) {
    float *x;
    int n = atoi(arguments[1]);
    cudaMallocManaged(&x, 4 * n);
    x[n - 1] = 7;
    scale<<<1, n>>>(x, 3);
    cudaDeviceSynchronize();
    printf("%g\\n", x[n - 1]);
}"""
)


class InFolder(unittest.TestCase):
    """Each test works in an empty folder, which also has Heddle's cache."""

    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(contextlib.chdir(folder))
        cache = os.path.join(folder, "cache")
        self.enterContext(mock.patch.dict(os.environ, HEDDLE_CACHE_DIR=cache))
