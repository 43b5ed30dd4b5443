"""Surfaces with known flat coordinates, and measures of an embedding that use none of the code under test."""

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist


def surface(shape, n, noise=0.0, seed=0):
    """Points of a "roll", a roll with a "hole" or an "s" curve, and their true coordinates."""
    rng = np.random.default_rng(seed)
    u, v = rng.random((2, 2 * n))
    kept = (abs(u - 0.5) > 1 / 6) | (abs(v - 0.5) > 1 / 6) | (shape != "hole")
    u, v = u[kept][:n], v[kept][:n]
    if shape == "s":
        a = 3 * np.pi * (u - 0.5)
        points, truth = [np.sin(a), 2 * v, np.sign(a) * (np.cos(a) - 1)], [a, 2 * v]
    else:
        a = 1.5 * np.pi * (1 + 2 * u)
        points = [a * np.cos(a), 21 * v, a * np.sin(a)]
        truth = [(a * np.sqrt(1 + a * a) + np.arcsinh(a)) / 2, 21 * v]
    return np.column_stack(points) + noise * rng.normal(size=(n, 3)), np.column_stack(truth)


def unexplained(coordinates, truth):
    """The residual variance against true coordinates, over the first 1,000 points."""
    return 1 - np.corrcoef(pdist(coordinates[:1000]), pdist(truth[:1000]))[0, 1] ** 2


def misfit(ours, theirs):
    """The relative difference that no rotation or reflection removes."""
    return np.linalg.norm(ours @ orthogonal_procrustes(ours, theirs)[0] - theirs) / np.linalg.norm(theirs)
