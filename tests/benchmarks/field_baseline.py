"""The forward algorithm of switching vector fields in Numba, as a careful user would write it."""

import numba
import numpy as np


def numba_likelihoods(classes, steps):
    """Returns a function that computes what `log_likelihoods(classes, steps)` does, for dt = 1."""
    order, grid = len(classes[0]), classes[0].grid
    rows = [
        np.c_[c.velocity.reshape(len(grid), -1), c.switching.reshape(len(grid), -1)]
        for c in classes
    ]
    table = np.ascontiguousarray(np.concatenate(rows, axis=1), np.float32)
    variance = np.float32([c.variance for c in classes])
    initial = np.float32([c.initial for c in classes])
    ticks = steps.ticks.view(np.float32).reshape(-1, 8)
    side, count, width = grid.side, len(classes), order * (2 + order)
    (left, top), (per_x, per_y) = grid.box[:2], np.float32(1 / grid.spacing)
    zero, one, edge = np.float32([0, 1, side - 1])

    # The sizes above are constants to the compiler, so it unrolls the loops over fields.
    @numba.njit(fastmath=True, error_model="numpy")
    def forward(ticks, offsets, table, precision, spread, initial):
        out = np.zeros((len(offsets) - 1, count))
        row = np.empty(count * width, np.float32)
        logs, after = np.empty(order, np.float32), np.empty(order, np.float32)
        for track in range(len(offsets) - 1):
            weights = initial.copy()
            for t in range(offsets[track] + 1, offsets[track + 1]):
                dx, dy = ticks[t, 2], ticks[t, 3]
                u = min(max((ticks[t, 0] - dx - left) * per_x, zero), edge)
                v = min(max((ticks[t, 1] - dy - top) * per_y, zero), edge)
                i, j = min(int(u), side - 2), min(int(v), side - 2)
                u, v, n = u - np.float32(i), v - np.float32(j), j * side + i
                a, b, c, d = table[n], table[n + 1], table[n + side], table[n + side + 1]
                wa, wb, wc, wd = (one - u) * (one - v), u * (one - v), (one - u) * v, u * v
                for k in range(count * width):
                    row[k] = wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
                for label in range(count):
                    at, most, total = label * width, np.float32(-1e30), zero
                    for k in range(order):
                        rx, ry = dx - row[at + 2 * k], dy - row[at + 2 * k + 1]
                        logs[k] = -(rx * rx + ry * ry) * precision[label, k] - spread[label, k]
                        most = max(most, logs[k])
                    for k in range(order):
                        arriving = zero
                        for i in range(order):
                            arriving += weights[label, i] * row[at + (2 + i) * order + k]
                        after[k] = arriving * np.exp(logs[k] - most)
                        total += after[k]
                    for k in range(order):
                        weights[label, k] = after[k] / total
                    out[track, label] += most + np.log(total)
        return out

    precision, spread = 1 / (2 * variance), np.log(np.float32(2 * np.pi) * variance)
    return lambda: forward(ticks, steps.offsets, table, precision, spread, initial)
