"""Where a Laplacian's eigenvalues end."""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.linalg import panels
from gpugraph.linalg.laplacian import Laplacian, multiply

#: A random vector holds 1/√n of an eigenvector, so the steps that bring one out grow with log n.
STEPS_PER_BIT = 1.2


def highest_value(backend: Backend, laplacian: Laplacian, mass: Array, outer: Array, enough: float) -> float:
    """Of (L + outer outer') / mass, from below, by Lanczos's method. It stops early on passing `enough`."""
    xp, n = backend.xp, laplacian.n
    column = mass[:, None]
    now = panels.converted(backend, panels.random_panels(backend, (n, 1), n), mass.dtype) / xp.sqrt(column)
    before, product, no_shift = xp.zeros_like(now), xp.empty_like(now), xp.zeros(1, mass.dtype)
    steps = int(STEPS_PER_BIT * n.bit_length())
    tridiagonal, highest = np.zeros((steps + 1, steps + 1)), 0.0
    size = float(panels.column_dots(backend, mass, now, now)[0]) ** 0.5
    for step in range(steps):
        now /= size
        multiply(backend, n, *laplacian, mass, no_shift, now, product)
        if outer is not None:
            panels.add_outer(backend, outer, 1.0, now, product, product)
        product /= column
        tridiagonal[step, step] = centre = float(panels.column_dots(backend, mass, now, product)[0])
        before, now = now, product - centre * now - size * before
        tridiagonal[step + 1, step] = size = float(panels.column_dots(backend, mass, now, now)[0]) ** 0.5
        highest = float(np.linalg.eigvalsh(tridiagonal[: step + 1, : step + 1])[-1])
        if highest > enough or size < 1e-4:
            break
    return highest
