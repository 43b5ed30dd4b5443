"""k-means: greedy k-means++ starts (Arthur and Vassilvitskii, 2007) on a sample, then Lloyd's steps on all.

Centres are sums of integers, which only the points that move update, so no order of threads shows in them.
"""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float32s, Int32s, Int64s, atomic_add, float64, int32, int64
from gpugraph.linalg import panels
from gpugraph.options import Salts

STARTS = 3
SAMPLE, SAMPLE_PER_CLUSTER = 2000, 100
MOST_STEPS = 300
#: Lloyd's steps end when the sum of squared distances falls by less than this share.
LEAST_GAIN = 1e-4
UNIT = 2.0**30


class _Clusters(NamedTuple):
    inertia: float
    labels: Array
    centres: Array  # on the host


def kmeans(backend: Backend, points: Array, k: int, salts: Salts, importance: Array = None) -> Array:
    """Labels below k for the rows of `points`. Each is used, if there are k distinct points.

    Half of the sample is drawn in proportion to `importance`, so that small clusters can be in it.
    """
    xp, (n, d) = backend.xp, points.shape
    rng = np.random.default_rng(salts.draw())
    # A last column of ones lets one product give x.c - c.c / 2, which is largest for the nearest centre.
    rows = xp.ones((n, d + 1), np.float32)
    rows[:, :d] = points - points[:1000].mean(axis=0)
    rows[:, :d] /= max(float(rows[:, :d].max()), -float(rows[:, :d].min()), 1e-30)
    sample, size = rows, SAMPLE + SAMPLE_PER_CLUSTER * k
    if n > size:
        chances = xp.ones(n) if importance is None else 1 + importance / importance.mean()
        sample = rows[_draw(backend, chances, (np.arange(size) + rng.random()) / size)]
    starts = (_lloyd(backend, sample, _seeds(backend, sample, k, rng)) for _ in range(STARTS))
    best = min(starts, key=lambda clusters: clusters.inertia)
    return best.labels if sample is rows else _lloyd(backend, rows, best.centres).labels


def _draw(backend: Backend, chances: Array, uniform: Array) -> Array:
    running = chances.cumsum(dtype=np.float64)
    return backend.xp.searchsorted(running[:-1], backend.asarray(uniform) * running[-1], side="right")


def _score(backend: Backend, rows: Array, centres: Array, scores: Array) -> None:
    """Fill a stack with a column for each centre."""
    n_panels, _, width = scores.shape
    weights = np.zeros((rows.shape[1], n_panels * width), np.float32)
    weights[:-1, : len(centres)], weights[-1, : len(centres)] = centres.T, -0.5 * (centres**2).sum(axis=1)
    for panel, columns in zip(scores, np.hsplit(weights, n_panels), strict=True):
        panels.combine(backend, rows, backend.asarray(columns), panel)


def _half_squares(rows: Array) -> Array:
    return 0.5 * ((rows * rows).sum(axis=1) - 1)


def _seeds(backend: Backend, rows: Array, k: int, rng: np.random.Generator) -> Array:
    """Each centre is the best of a panel of candidates."""
    xp, width = backend.xp, panels.width_for(k)
    scores, squares = backend.panel((1, len(rows), width), np.float32), _half_squares(rows)
    centres, chances, best = [], xp.ones(len(rows)), xp.full(len(rows), -np.inf, np.float32)
    for count in range(k):
        candidates = to_host(rows[_draw(backend, chances, rng.random(width))])[:, :-1]
        _score(backend, rows, candidates, scores)
        xp.maximum(scores[0], best[:, None], out=scores[0])
        chosen = int(scores[0].sum(axis=0).argmax()) if count else 0
        centres.append(candidates[chosen])
        best = scores[0, :, chosen].copy()
        chances = xp.maximum(squares - best, 1e-30)
    return np.array(centres, np.float64)


def _lloyd(backend: Backend, rows: Array, centres: Array) -> _Clusters:
    xp, (n, columns), k = backend.xp, rows.shape, len(centres)
    width = panels.width_for(k)
    scores, squares = backend.panel((-(-k // width), n, width), np.float32), _half_squares(rows)
    labels, nearest, best = xp.full(n, -1, np.int32), xp.empty(n, np.int32), xp.empty(n, np.float32)
    sums, inertia = xp.zeros((k, columns), np.int64), np.inf
    for _ in range(MOST_STEPS):
        _score(backend, rows, centres, scores)
        _find_nearest(backend, n, n, k, width, scores, nearest, best)
        _move(backend, n, rows, columns, nearest, labels, sums)
        totals, distances = to_host(sums), squares - best
        used = totals[:, -1] > 0
        centres[used] = totals[used, :-1] / totals[used, -1:]
        before, inertia = inertia, float(distances.sum(dtype=np.float64))
        if not used.all() and float(distances.max()) > 1e-6:
            centres[used.argmin()] = to_host(rows[distances.argmax()])[:-1]
        elif before - inertia <= LEAST_GAIN * abs(inertia):
            break
    return _Clusters(inertia, labels, centres)


@kernel()
def _find_nearest(
    v: int, n: int, k: int, width: int, scores: Float32s, nearest: Int32s, best: Float32s
) -> None:
    highest = scores[v * width]
    chosen = 0
    done = 0
    while done < k:
        for j in range(min(width, k - done)):
            score = scores[done * n + v * width + j]
            chosen = done + j if score > highest else chosen
            highest = max(highest, score)
        done += width
    nearest[v] = int32(chosen)
    best[v] = highest


@kernel(contended=True)
def _move(v: int, rows: Float32s, columns: int, nearest: Int32s, labels: Int32s, sums: Int64s) -> None:
    if labels[v] != nearest[v]:
        for j in range(columns):
            amount = int64(float64(rows[v * columns + j]) * UNIT)
            atomic_add(sums, int64(nearest[v]) * columns + j, amount)
            if labels[v] >= 0:
                atomic_add(sums, int64(labels[v]) * columns + j, -amount)
        labels[v] = nearest[v]
