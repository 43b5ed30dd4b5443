"""The ABCD benchmark (Kamiński, Prałat and Théberge, 2021)."""

from functools import partial

import numpy as np

from gpugraph.backend import CpuBackend
from gpugraph.generators.planning import Degrees, Seating, Sizes, placed, shuffled, within_laws
from gpugraph.generators.result import Generated
from gpugraph.generators.wiring import wire
from gpugraph.graph.compress import compress_both_ways
from gpugraph.options import Salts, real_number


def abcd(
    n: int,
    *,
    xi: float = 0.25,
    average_degree: float = 20,
    max_degree: int | None = None,
    degree_exponent: float = 2.5,
    min_community: int | None = None,
    max_community: int | None = None,
    community_exponent: float = 1.5,
    seed: int = 0,
) -> Generated:
    """Like `lfr`, but a share `xi` of each node's edges go anywhere, its own community included.

    So `xi=1` is a random graph with these degrees. What a community cannot hold joins that share.

    >>> round(abcd(2000, xi=0.3).mixing, 1)
    0.3
    """
    law, xi = Degrees.of(n, average_degree, max_degree, degree_exponent), real_number("xi", xi, 0, 1)
    build = partial(_draw, xi, Salts(seed), np.random.default_rng(seed))
    return within_laws(build, law, max_degree, 1 - xi, (min_community, max_community, community_exponent))


def _draw(xi: float, salts: Salts, rng: np.random.Generator, law: Degrees, size_law: Sizes) -> Generated:
    n, cpu = law.n, CpuBackend(int(law.n * law.average))
    degrees = np.sort(law.draw(rng))[::-1]
    sizes = size_law.draw(rng, np.ceil((1 - xi) * degrees).astype(np.int64))
    # A community also needs room for the free edges that land in it, as far as its size allows.
    landing = xi * float(((sizes / n) ** 2).sum())
    room = np.minimum(np.ceil((1 - xi + landing) * degrees).astype(np.int64), np.repeat(sizes - 1, sizes))
    seating = Seating.of(cpu, room, sizes, salts.draw())
    degrees = placed(degrees, seating.seats)
    within = wire(cpu, ((1 - xi) * degrees + rng.random(n)).astype(np.int64), seating.bounds, salts.draw())
    taken = compress_both_ways(cpu, n, *within, None)
    anywhere = wire(cpu, degrees - np.diff(taken.indptr), np.array([0, n]), salts.draw(), taken=taken)
    return shuffled(rng, seating.communities, [within, anywhere])
