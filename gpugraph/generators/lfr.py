"""The LFR benchmark (Lancichinetti, Fortunato and Radicchi, 2008)."""

import numpy as np

from gpugraph.backend import CpuBackend
from gpugraph.backend.hashing import draw_below
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int32s, Int64s
from gpugraph.errors import InputError
from gpugraph.generators.result import Generated
from gpugraph.generators.wiring import wire
from gpugraph.graph import Graph
from gpugraph.graph.csr import MOST_NODES
from gpugraph.graph.labels import number_by_size
from gpugraph.options import Salts, real_number, whole_number

SIZE_ATTEMPTS = 50


def lfr(
    n: int,
    *,
    mu: float = 0.3,
    average_degree: float = 20,
    max_degree: int | None = None,
    degree_exponent: float = 2,
    min_community: int | None = None,
    max_community: int | None = None,
    community_exponent: float = 1,
    seed: int = 0,
) -> Generated:
    """A graph with power-law degrees and community sizes, in which a share `mu` of each node's edges leave.

    By default `max_degree` is 2.5 times the average, and community sizes run from the average degree
    to twice `max_degree`, or to n / 3 if that is less. The result's `mixing` is the share realised.
    A few edges that cannot be placed without a loop or a repeat are dropped.

    >>> generated = lfr(2000, mu=0.3)
    >>> round(generated.mixing, 1), round(generated.graph.n_entries / 2000)
    (0.3, 20)
    """
    n = whole_number("n", n, 4, MOST_NODES)
    mu = real_number("mu", mu, 0, 1)
    average = real_number("average_degree", average_degree, 1, n - 1)
    top = min(round(2.5 * average), n - 1) if max_degree is None else max_degree
    top = whole_number("max_degree", top, int(np.ceil(average)), n - 1)
    most_inside = int(np.ceil((1 - mu) * top))
    largest = (
        max(min(2 * top, n // 3), most_inside + 1, min_community or 0)
        if max_community is None
        else max_community
    )
    largest = whole_number("max_community", largest, 2, n)
    smallest = min(max(round(average), 2), largest) if min_community is None else min_community
    smallest = whole_number("min_community", smallest, 2, largest)
    if largest <= most_inside:
        raise InputError(
            f"max_community must exceed the largest internal degree, {most_inside}; got {largest}"
        )
    salts, rng, cpu = Salts(seed), np.random.default_rng(seed), CpuBackend(int(n * average))
    cpu.require_memory(int(n * (60 + 22 * average)), f"LFR with {n:,} nodes", "lower n or average_degree")

    degrees = _draw_degrees(rng, n, average, top, real_number("degree_exponent", degree_exponent, 0, 10))
    # Rounding at random keeps the mixing at mu for low degrees too.
    inside = np.sort((((1 - mu) * degrees + rng.random(n)).astype(np.int64) << 32) | degrees)[::-1]
    inside, degrees = inside >> 32, inside & 0xFFFFFFFF
    exponent = real_number("community_exponent", community_exponent, 0, 10)
    sizes = _draw_sizes(rng, inside, smallest, largest, exponent)
    if mu > 0 and (degrees - inside).max() > n - sizes[0]:
        raise InputError(
            "too few nodes lie outside the largest community; raise n, or lower max_community or mu"
        )

    # Until the end a node is known by its seat. Seats run through the communities, from the largest.
    bounds, communities = (
        cpu.offsets(sizes, sizes.size),
        np.repeat(np.arange(sizes.size, dtype=np.int32), sizes),
    )
    seats, everyone = np.arange(n, dtype=np.int32), np.arange(n, dtype=np.int32)
    _take_seats(cpu, 1, n, _seats_open_to(inside, sizes), salts.draw(), seats)
    inside[seats], degrees[seats] = inside.copy(), degrees.copy()
    within = wire(cpu, inside, bounds, everyone, salts.draw())
    between = wire(cpu, degrees - inside, np.array([0, n]), communities, salts.draw())

    numbers = rng.permutation(everyone)
    src, dst = (numbers[np.concatenate(ends)] for ends in zip(within, between, strict=True))
    del within, between
    first_members = np.empty(n, np.int32)
    first_members[numbers] = np.minimum.reduceat(numbers, bounds[:-1])[communities]
    return Generated(Graph.from_edges(src, dst, n_nodes=n), number_by_size(first_members)[0])


def _draw_degrees(rng: np.random.Generator, n: int, average: float, top: int, exponent: float) -> Array:
    """A power law up to `top`, cut off below where its mean is `average`; the lowest degree is thinned."""
    degrees = np.arange(top, 0, -1)
    weights = degrees**-exponent
    surplus = np.cumsum(weights * (degrees - average))
    if surplus[-1] > 0:
        least = (weights * degrees).sum() / weights.sum()
        raise InputError(
            f"average_degree must be at least {least:.2f} at this max_degree and exponent; got {average}"
        )
    last = int((surplus <= 0).argmax())
    if last:
        weights[last] = surplus[last - 1] / (average - degrees[last])
    return rng.choice(degrees[: last + 1], n, p=weights[: last + 1] / weights[: last + 1].sum())


def _draw_sizes(
    rng: np.random.Generator, inside: Array, smallest: int, largest: int, exponent: float
) -> Array:
    """Falling community sizes that add up to n, and that can seat nodes of these falling internal degrees."""
    n, options = inside.size, np.arange(smallest, largest + 1)
    if -(-n // largest) > n // smallest:
        raise InputError(f"no communities of {smallest} to {largest} nodes add up to {n}")
    chances = options**-exponent / (options**-exponent).sum()
    for _ in range(SIZE_ATTEMPTS):
        sizes = rng.choice(options, n // smallest, p=chances)
        sizes = sizes[: max(np.searchsorted(sizes.cumsum(), n) + 1, -(-n // largest))]
        while excess := sizes.sum() - n:
            adjustable = np.flatnonzero(sizes > smallest if excess > 0 else sizes < largest)
            sizes[rng.permutation(adjustable)[: abs(excess)]] -= np.sign(excess)
        sizes = np.sort(sizes)[::-1]
        if (_seats_open_to(inside, sizes) > np.arange(n)).all():
            return sizes
    raise InputError("the communities are too small for the degrees; raise their sizes, or lower the degrees")


def _seats_open_to(inside: Array, sizes: Array) -> Array:
    """For each internal degree, the number of seats in communities larger than it."""
    larger = np.searchsorted(-sizes, -np.arange(inside[0] + 1))
    return np.concatenate([[0], sizes.cumsum()])[larger][inside]


@kernel()
def _take_seats(_: int, n: int, open_seats: Int64s, salt: int, seats: Int32s) -> None:
    """Give each node in turn a random free seat among those open to it. The free ones lie from v on."""
    for v in range(n):
        drawn = v + draw_below(salt, v, open_seats[v] - v)
        seat = seats[drawn]
        seats[drawn] = seats[v]
        seats[v] = seat
