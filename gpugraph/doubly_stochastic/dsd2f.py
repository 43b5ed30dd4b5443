"""DSD2F (Wu, Hu and others): the graph's matrix as a doubly stochastic product of two nonnegative factors."""

from functools import partial
from typing import Any

from gpugraph.backend import Backend
from gpugraph.doubly_stochastic.fitting import Fitting
from gpugraph.doubly_stochastic.result import SoftPartition
from gpugraph.doubly_stochastic.sinkhorn import (
    first_within,
    product_with,
    scaled,
    symmetric_scalings,
    with_loops,
)
from gpugraph.doubly_stochastic.solvers import Fast, FastThenGuarded, Guarded
from gpugraph.errors import InputError
from gpugraph.graph.csr import Csr
from gpugraph.linalg.laplacian import Matrix
from gpugraph.options import one_of, real_number

_SOLVERS: dict[str, Any] = {"auto": FastThenGuarded, "fast": Fast, "guarded": Guarded}


def dsd2f(
    g: Any,
    n_clusters: int,
    *,
    solver: str = "auto",
    initial: Any = "spectral",
    n_starts: int = 1,
    gamma: float | None = None,
    eta: float | None = None,
    multipliers: str | None = None,
    tol: float = 1e-3,
    max_sweeps: int = 3000,
    seed: int = 0,
    backend: str | None = None,
) -> SoftPartition:
    """Soft clusters, by minimising |A - UV'|^2 / 2 + gamma |U - V|^2 / 2 over U, V >= 0 with UV'1 = 1.

    A is the graph's matrix, normalised; opposite arcs are added together. A sweep costs O(mk + nk^2), and
    memory is O(m + nk).

    Parameters
    ----------
    g
        A `Graph`, or anything that `Graph` takes.
    n_clusters
        The number of columns of the factors. A column that is no node's largest gives no label.
    solver
        "fast" takes untested steps. "guarded" tests each step for descent. "auto" takes fast sweeps, and
        guarded ones if those stall.
    initial
        "spectral", "random", or labels in node order or keyed by node name, with -1 for unknown.
    n_starts
        Starts after the first are random, and the lowest objective wins.
    gamma
        The weight of |U - V|^2: fixed in the guarded solver, by default 1; the first in the fast one, 1e-5.
    eta
        The constraint's penalty in units of k / n: by default 2 in the guarded solver, and 10 in the fast.
    multipliers
        For the guarded solver: "kkt" (the default), which restarts as "classical" if it diverges, or that.
    tol
        Fast sweeps end when the factor moves by at most this share of its norm. Guarded ones end at a tenth
        of it, with a residual of at most `tol`.
    max_sweeps
        Reaching it gives a `ConvergenceWarning`.
    seed
        One seed gives one result on a backend, for any number of threads.
    backend
        "auto", "cpu" or "cuda".

    Examples
    --------
    >>> import gpugraph as gg
    >>> result = gg.dsd2f(gg.generators.ring_of_cliques(3, 8).graph, 3)
    >>> result.sizes.tolist(), result.memberships.shape, result.converged
    ([8, 8, 8], (24, 3), True)
    """
    kind, options = _SOLVERS[one_of("solver", solver, tuple(_SOLVERS))], dict[str, Any]()
    for name, value in {"gamma": gamma, "eta": eta}.items():
        if value is not None:
            options[name] = real_number(name, value, 1e-5, 100)
    if multipliers is not None:
        options["multipliers"] = one_of("multipliers", multipliers, ("kkt", "classical"))
    if (options and solver == "auto") or (multipliers and solver == "fast"):
        raise InputError(f"{list(options)[-1]} does not apply to solver={solver!r}")
    fitting = Fitting(g, n_clusters, initial, n_starts, tol, max_sweeps, seed, backend)
    affinity = (balanced if solver == "guarded" else normalised)(fitting.backend, fitting.links)
    affinity = affinity.astype(fitting.space.precision)
    return fitting.run("dsd2f", partial(kind, fitting.space, affinity, tol=fitting.tol, **options))


def normalised(backend: Backend, links: Csr) -> Matrix:
    """D^-1/2 A D^-1/2."""
    scales = product_with(backend, links)(backend.xp.ones(links.n_rows)) ** -0.5
    return Matrix.of(scaled(backend, links, scales, scales))


def balanced(backend: Backend, links: Csr) -> Matrix:
    """A with loops of its mean weight, so that it can be scaled; scaled to about doubly stochastic."""
    looped = with_loops(backend, links, float(links.weights.mean()))
    scalings = symmetric_scalings(product_with(backend, looped), backend.xp.ones(links.n_rows))
    scales = first_within(scalings, 1e-3, 100)[0]
    return Matrix.of(scaled(backend, looped, scales, scales))
