"""The inverse of a dense grounded Laplacian, by block Cholesky without square roots, or block LU.

The matrix is held as its weights and each node's weight to the ground. Diagonals are always summed from
those, never found by subtraction (Grassmann, Taksar and Heyman, 1985), so every step adds numbers of one
sign: nothing can break down, and each entry is accurate however the weights are spread. Nearly all the
work is matrix products, n³ operations if the weights are symmetric and 2n³ if not.
"""

from collections.abc import Iterator

from gpugraph.backend import Backend
from gpugraph.backend.dense import batch_size
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, lane, lanes, sync

LEAF = 48
#: A symmetric product is made in up to this many strips, each as far as the diagonal.
STRIPS, THINNEST_STRIP = 8, 96
MIRROR_STRIP = 256


def invert(backend: Backend, weights: Array, ground: Array, symmetric: bool) -> None:
    """Replace each of a stack of weight matrices W, whose diagonals do not count, by (L + diag(ground))⁻¹.

    Every node needs a path to the ground.
    """
    count, n = ground.shape
    if n <= LEAF:
        leaves = weights.copy()
        _invert_leaf(backend, count, leaves, ground.copy(), n)
        weights[...] = leaves
        return
    h = n // 16 * 8 or n // 2
    a, b, c, d = weights[:, :h, :h], weights[:, :h, h:], weights[:, h:, :h], weights[:, h:, h:]
    invert(backend, a, ground[:, :h] + b.sum(axis=2), symmetric)
    exits = backend.xp.empty(b.shape)
    _multiply(backend, a, b, exits)
    _add_product(backend, d, c, exits, symmetric)
    invert(backend, d, ground[:, h:] + (c @ (a @ ground[:, :h, None]))[:, :, 0], symmetric)
    _multiply(backend, exits, d, b)
    if symmetric:
        entries = exits.swapaxes(1, 2)
        for strip in _strips(h, MIRROR_STRIP):
            c[:, :, strip] = b[:, strip].swapaxes(1, 2)
    else:
        del exits
        entries = backend.xp.empty(c.shape)
        _multiply(backend, c, a, entries)
        _multiply(backend, d, entries, c)
    _add_product(backend, a, b, entries, symmetric)


def _strips(n: int, height: int) -> Iterator[slice]:
    return (slice(start, min(start + height, n)) for start in range(0, n, height))


def _tallest_strip(backend: Backend, n: int) -> int:
    """Its product takes about a second, after which Python notices Ctrl-C."""
    return max(THINNEST_STRIP, batch_size(backend, n * n >> 13))


def _multiply(backend: Backend, left: Array, right: Array, out: Array) -> None:
    for strip in _strips(out.shape[1], _tallest_strip(backend, out.shape[2])):
        backend.xp.matmul(left[:, strip], right, out=out[:, strip])


def _add_product(backend: Backend, target: Array, left: Array, right: Array, symmetric: bool) -> None:
    n = target.shape[1]
    for strip in _strips(n, min(max(-(-n // STRIPS), THINNEST_STRIP), _tallest_strip(backend, n))):
        width = strip.stop if symmetric else n
        target[:, strip, :width] += left[:, strip] @ right[:, :, :width]
        if symmetric and strip.start:
            target[:, : strip.start, strip] = target[:, strip, : strip.start].swapaxes(1, 2)


def mirror(backend: Backend, matrix: Array) -> None:
    """Make a matrix that is symmetric up to rounding exactly so."""
    for strip in _strips(len(matrix), MIRROR_STRIP):
        matrix[: strip.start, strip] = matrix[strip, : strip.start].T
        matrix[strip, strip] = backend.xp.minimum(matrix[strip, strip], matrix[strip, strip].T)


def _leaf_size(i: int, n: int) -> int:
    return n


@kernel(width=_leaf_size)
def _invert_leaf(i: int, w: Float64s, ground: Float64s, n: int) -> None:
    """Gauss-Jordan elimination."""
    for p in range(n):
        pivot_row = (i * n + p) * n
        leak = ground[i * n + p]
        pivot = leak
        for j in range(p + 1, n):
            pivot += w[pivot_row + j]
        sync()
        for j in range(lane(), n, lanes()):
            w[pivot_row + j] = (1.0 if j == p else w[pivot_row + j]) / pivot
        sync()
        for r in range(lane(), n, lanes()):
            row = (i * n + r) * n
            factor = w[row + p]
            if r != p and factor != 0.0:
                w[row + p] = 0.0
                ground[i * n + r] += factor * (leak / pivot)
                for j in range(n):
                    w[row + j] += factor * w[pivot_row + j]
        sync()
