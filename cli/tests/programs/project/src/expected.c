#include "shapes.h"

int expected_sum(int count, int scale) { return scale * (count * (count + 1) * (2 * count + 1) / 6 + count); }
