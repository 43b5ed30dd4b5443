"""Classical scaling of shortest paths, from all points or from landmarks (de Silva and Tenenbaum, 2003)."""

from collections.abc import Callable

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, to_host
from gpugraph.backend.dense import batch_size, blas_threads, in_batches
from gpugraph.backend.kernel import kernel, panel_kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Panel64,
    float64,
    int64,
    lane,
    lanes,
    sqrt,
    team_sum_float,
    widen,
)
from gpugraph.errors import ConvergenceError
from gpugraph.graph.paths import FAR
from gpugraph.graph.points import squared_distance

#: Each residual is at most the first share of its eigenvalue, or the second of the largest.
TOLERANCE, ROUNDING = 1e-6, 1e-11
COLUMNS, SPARE_VECTORS = 8, 4
MOST_BLOCKS, MOST_STEPS = 16, 300


def squares_times(backend: Backend, closeness: Array, vectors: Array) -> Array:
    """The squared distances, a row for each point and a column for each row of `vectors`, times those."""
    xp, (n, stride), (width, k) = backend.xp, closeness.shape, vectors.shape
    count = -(-k // COLUMNS)
    padded, products = xp.zeros((width, count * COLUMNS)), xp.empty((count, n, COLUMNS))
    padded[:, :k] = vectors
    panels = backend.asarray(padded.reshape(width, count, COLUMNS).swapaxes(0, 1))

    def multiply(on: Backend, rows: slice) -> None:
        height = rows.stop - rows.start
        for x, y in zip(panels, products, strict=True):
            _multiply_rows(on, (height + 1) // 2, height, closeness[rows], stride, width, x, y[rows])

    in_batches(backend, "scaling", multiply, n, 16 * batch_size(backend, 4 * width))
    return backend.asarray(products.swapaxes(0, 1).reshape(n, -1)[:, :k])


def _square_at(closeness: Int32s, place: int) -> float:
    distance = float64(FAR - int64(closeness[place]))
    return distance * distance


@panel_kernel()
def _multiply_rows(
    i: int, n: int, closeness: Int32s, stride: int, width: int, x: Panel64, y: Panel64
) -> None:
    """Two rows at once, which share the loads of x."""
    u = min(2 * i + 1, n - 1)
    upper = widen(0)
    lower = widen(0)
    for j in range(width):
        upper += _square_at(closeness, 2 * i * stride + j) * x[j]
        lower += _square_at(closeness, u * stride + j) * x[j]
    y[2 * i] = upper
    y[u] = lower


def principal_axes(backend: Backend, closeness: Array, k: int) -> tuple[Array, Array]:
    """The k algebraically largest eigenvalues of -J Δ² J / 2, and the map from squared distances to axes.

    An axis whose eigenvalue is not positive has no real coordinates: its value and its map are 0.
    """

    def apply(vectors: Array) -> Array:
        product = squares_times(backend, closeness, vectors - vectors.mean(axis=0))
        return (product.mean(axis=0) - product) / 2

    with blas_threads(1):
        values, vectors = _largest_pairs(backend, apply, len(closeness), k)
    values[values <= ROUNDING * values[0]] = 0
    scales = -0.5 / np.sqrt(np.where(values > 0, values, np.inf))
    return values, (vectors - vectors.mean(axis=0)) * backend.asarray(scales)


def _largest_pairs(backend: Backend, apply: Callable[[Array], Array], n: int, k: int) -> tuple[Array, Array]:
    """Block Lanczos with thick restarts. Reading n² numbers takes as long for a vector as for a block."""
    xp, block = backend.xp, -(-(k + SPARE_VECTORS) // COLUMNS) * COLUMNS
    is_small = n <= (MOST_BLOCKS + 1) * block
    start = np.eye(n) if is_small else np.linalg.qr(np.random.default_rng(0).normal(size=(n, block)))[0]
    basis = backend.asarray(start)
    images = apply(basis)
    for step in range(MOST_STEPS):
        progress.report(f"scaling, step {step + 1}")
        values, rotation = np.linalg.eigh(to_host(basis.T @ images))
        values, rotation = values[::-1], backend.asarray(rotation[:, ::-1][:, : MOST_BLOCKS // 3 * block])
        vectors = basis @ rotation[:, :block]
        residuals = images @ rotation[:, :block] - vectors * backend.asarray(values[:block])
        norms = to_host(xp.linalg.norm(residuals[:, :k], axis=0))
        if is_small or (norms <= np.maximum(TOLERANCE * values[:k], ROUNDING * abs(values).max())).all():
            return values[:k].copy(), vectors[:, :k]
        if len(values) >= MOST_BLOCKS * block:
            basis, images = basis @ rotation, images @ rotation
        for _ in range(2):
            residuals = xp.linalg.qr(residuals - basis @ (basis.T @ residuals))[0]
        basis, images = xp.hstack([basis, residuals]), xp.hstack([images, apply(residuals)])
    raise ConvergenceError(f"the eigenvectors of the path distances did not settle in {MOST_STEPS} steps")


def residual_variance(backend: Backend, closeness: Array, landmarks: Array, coordinates: Array) -> float:
    """1 - ρ² between path and embedded distances, over the pairs that hold a landmark. Those ascend."""
    xp, (n, d) = backend.xp, coordinates.shape
    # A landmark is paired only with those before it, so that each pair counts once.
    counts = xp.full(n, landmarks.size, np.int32)
    counts[landmarks] = xp.arange(landmarks.size, dtype=np.int32)
    sums, marks = xp.empty((n, 5)), coordinates[landmarks]

    def add_up(on: Backend, rows: slice) -> None:
        own = counts[rows], closeness[rows], closeness.shape[1], coordinates[rows]
        _sum_moments(on, rows.stop - rows.start, *own, marks, d, sums[rows])

    in_batches(backend, "residual variance", add_up, n, batch_size(backend, landmarks.size))
    a, b, aa, bb, ab = to_host(sums.sum(axis=0)) / int(counts.sum())
    if aa - a * a <= 1e-13 * aa or bb - b * b <= 1e-13 * bb:  # equal distances correlate with nothing
        return float(aa + bb - 2 * ab > 1e-12 * aa)
    return float(max(0.0, 1 - (ab - a * b) ** 2 / ((aa - a * a) * (bb - b * b))))


def _n_partners(v: int, counts: Int32s) -> int:
    return int64(counts[v])


@kernel(width=_n_partners)
def _sum_moments(
    v: int,
    counts: Int32s,
    closeness: Int32s,
    stride: int,
    own: Float64s,
    marks: Float64s,
    d: int,
    sums: Float64s,
) -> None:
    a, b, aa, bb, ab = 0.0, 0.0, 0.0, 0.0, 0.0
    for j in range(lane(), int64(counts[v]), lanes()):
        path = float64(FAR - int64(closeness[v * stride + j]))
        square = squared_distance(own, v, marks, j, d)
        line = sqrt(square)
        a += path
        b += line
        aa += path * path
        bb += square
        ab += path * line
    _put_total(sums, 5 * v, a)
    _put_total(sums, 5 * v + 1, b)
    _put_total(sums, 5 * v + 2, aa)
    _put_total(sums, 5 * v + 3, bb)
    _put_total(sums, 5 * v + 4, ab)


def _put_total(sums: Float64s, place: int, value: float) -> None:
    total = team_sum_float(value)
    if lane() == 0:
        sums[place] = total
