"""Multiplies matrices of halves with tinygrad, and prints whether the product is right."""

from tinygrad import Tensor, dtypes

SIDE = 32
rows = [[(row + 2 * k) % 5 - 2 for k in range(SIDE)] for row in range(SIDE)]
left, right = (Tensor(rows, dtype=dtypes.half) / scale for scale in (1, 4))
product = left.realize().matmul(right.realize(), dtype=dtypes.float).realize()
expected = [
    [sum(x * y for x, y in zip(row, column, strict=True)) / 4 for column in zip(*rows, strict=True)]
    for row in rows
]
found = product.tolist()
print(found == expected)
