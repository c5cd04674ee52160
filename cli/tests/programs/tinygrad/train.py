"""Trains two layers with tinygrad, on the device that DEV names, and prints the losses."""

import json
import random

from tinygrad import Context, Tensor, TinyJit, nn


def matrix(rows: int, columns: int) -> Tensor:
    return Tensor([[random.uniform(-1, 1) for _ in range(columns)] for _ in range(rows)])


random.seed(1)
inputs, targets = matrix(16, 12), matrix(16, 4)
hidden, output = matrix(12, 24), matrix(24, 4)
optimiser = nn.optim.SGD([hidden, output], lr=0.05)


@TinyJit
def step() -> Tensor:
    optimiser.zero_grad()
    loss = ((inputs @ hidden).relu() @ output - targets).square().mean().backward()
    return loss.realize(*optimiser.schedule_step())


with Context(TRAINING=1):
    print(json.dumps([step().item() for _ in range(5)]))
