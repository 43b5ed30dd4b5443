"""The LFR benchmark (Lancichinetti, Fortunato and Radicchi, 2008), and its overlapping form (2009)."""

from functools import partial

import numpy as np

from gpugraph.backend import CpuBackend
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.generators.planning import Degrees, Seating, Sizes, placed, shuffled, within_laws
from gpugraph.generators.result import Generated
from gpugraph.generators.wiring import wire
from gpugraph.graph.compress import compress_both_ways
from gpugraph.options import Salts, real_number, whole_number

#: How far the realised mixing may lie from mu, and the mean degree from the one asked for, as a share of it.
MIXING_TOLERANCE, DEGREE_TOLERANCE = 0.02, 0.05
MOST_DRAWS, MORE_PAIRINGS, MOST_RESEATINGS, MOST_MEMBERSHIPS = 40, 6, 300, 20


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
    n_overlapping: int = 0,
    memberships: int = 2,
    seed: int = 0,
) -> Generated:
    """A graph with power-law degrees and community sizes, in which a share `mu` of each node's edges leave.

    By default `max_degree` is 2.5 times the average, and community sizes run from the average degree
    to twice `max_degree`, or to n / 3 if that is less; where n is too small for that, both give way.
    `n_overlapping` nodes are in `memberships` communities each, and share their internal edges evenly.

    A few edges that cannot be placed without a loop or a repeat are dropped. The result's `mixing` is within
    0.02 of `mu` and its mean degree within 5%: a graph that misses is drawn again, and in the end refused.

    >>> generated = lfr(2000, mu=0.3)
    >>> round(generated.mixing, 1), round(generated.graph.n_entries / 2000)
    (0.3, 20)
    """
    law, mu = Degrees.of(n, average_degree, max_degree, degree_exponent), real_number("mu", mu, 0, 1)
    overlapping = whole_number("n_overlapping", n_overlapping, 0, n)
    memberships = whole_number("memberships", memberships, 2, MOST_MEMBERSHIPS)
    build = partial(_on_target, mu, overlapping, memberships, Salts(seed), np.random.default_rng(seed))
    return within_laws(build, law, max_degree, 1 - mu, (min_community, max_community, community_exponent))


def _on_target(
    mu: float,
    overlapping: int,
    memberships: int,
    salts: Salts,
    rng: np.random.Generator,
    law: Degrees,
    sizes: Sizes,
) -> Generated:
    n, reason = law.n, ""
    for _ in range(min(int(4e6 / (n * law.average)) + 2, MOST_DRAWS)):
        try:
            generated, mixing = _draw(law, sizes, mu, overlapping, memberships, salts, rng)
        except InputError:
            if not reason:
                raise
            continue
        degree = generated.graph.n_entries / n
        if abs(mixing - mu) <= MIXING_TOLERANCE and abs(degree / law.average - 1) <= DEGREE_TOLERANCE:
            return generated
        reason = f"the graph comes out with mixing {mixing:.3f} and mean degree {degree:.2f}"
    raise InputError(f"{reason}: its edges do not fit; raise n or min_community, or lower the degrees")


def _draw(
    law: Degrees,
    size_law: Sizes,
    mu: float,
    overlapping: int,
    width: int,
    salts: Salts,
    rng: np.random.Generator,
) -> tuple[Generated, float]:
    """One graph, and its mixing."""
    n, cpu, degrees = law.n, CpuBackend(int(law.n * law.average)), law.draw(rng)
    # Rounding at random keeps the mixing at mu for low degrees too.
    inside = np.sort((((1 - mu) * degrees + rng.random(n)).astype(np.int64) << 32) | degrees)[::-1]
    inside, degrees = inside >> 32, inside & 0xFFFFFFFF
    shares, guests = _guests(rng, inside, overlapping, width)
    sizes = size_law.draw(rng, shares)
    if mu > 0 and (degrees - inside).max() > n - sizes[0]:
        raise InputError(
            "too few nodes lie outside the largest community; raise n, or lower max_community or mu"
        )
    seating = Seating.of(cpu, shares, sizes, salts.draw())
    if overlapping:
        _part_own_guests(rng, seating, shares, guests[guests[:, 1] >= 0])

    # Until the end, nodes are numbered in the order of their first seats.
    seats, is_first = seating.seats[guests], np.zeros(shares.size, bool)
    is_first[seats[:, 0]] = True
    numbers = (is_first.cumsum(dtype=np.int32) - np.int32(1))[seats[:, 0]]
    seated = placed(np.repeat(numbers, (guests >= 0).sum(axis=1)), seats[guests >= 0])
    labels = placed(np.where(guests >= 0, seating.communities[seats], np.int32(-1)), numbers)
    edges = [wire(cpu, placed(shares, seating.seats), seating.bounds, salts.draw())]
    edges[0] = seated[edges[0][0]], seated[edges[0][1]]
    edges.append(_wire_between(cpu, placed(degrees - inside, numbers), labels, salts))
    n_between = edges[1][0].size
    generated = shuffled(rng, labels if overlapping else labels[:, 0], edges)
    return generated, n_between / max(generated.graph.n_edges, 1)


def _wire_between(cpu: CpuBackend, degrees: Array, labels: Array, salts: Salts) -> tuple[Array, Array]:
    """Among very few communities no exchange parts two stubs of one, so what is left is paired afresh."""
    pool = np.array([0, degrees.size])
    edges = wire(cpu, degrees, pool, salts.draw(), labels)
    for _ in range(MORE_PAIRINGS if 2 * edges[0].size < 0.85 * degrees.sum() else 0):
        taken = compress_both_ways(cpu, degrees.size, *edges, None)
        src, dst = wire(cpu, degrees - np.diff(taken.indptr), pool, salts.draw(), labels, taken)
        edges = np.append(edges[0], src), np.append(edges[1], dst)
    return edges


def _guests(rng: np.random.Generator, inside: Array, overlapping: int, width: int) -> tuple[Array, Array]:
    """A node sends a guest to each of its communities: their falling internal degrees, and each node's."""
    if not overlapping:
        return inside, np.arange(inside.size, dtype=np.int32)[:, None]
    counts = np.where(rng.permutation(inside.size) < overlapping, width, 1)[:, None]
    is_guest = np.arange(width) < counts
    shares = ((inside[:, None] + np.arange(width)) // counts)[is_guest]
    order, guests = np.argsort(-shares, kind="stable"), np.full(is_guest.shape, -1)
    guests[is_guest] = placed(np.arange(order.size), order)
    return shares[order], guests


def _part_own_guests(rng: np.random.Generator, seating: Seating, shares: Array, guests: Array) -> None:
    """Guests of one node that sit in one community trade seats with others, where both then fit."""
    seats, communities, sizes = seating.seats, seating.communities, np.diff(seating.bounds)
    for _ in range(MOST_RESEATINGS):
        held = communities[seats[guests]]
        repeats = [
            guests[(held[:, :i] == held[:, i, None]).any(axis=1), i] for i in range(1, guests.shape[1])
        ]
        if (movers := np.concatenate(repeats)).size == 0:
            return
        others = rng.choice(shares.size, movers.size, replace=False)
        fits = ~np.isin(others, movers)
        for guest, host in ((movers, others), (others, movers)):
            fits &= shares[guest] < sizes[communities[seats[host]]]
        movers, others = movers[fits], others[fits]
        seats[movers], seats[others] = seats[others], seats[movers]
    raise InputError("there are too few communities for these memberships; raise n, or lower max_community")
