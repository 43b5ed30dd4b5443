"""What each motif looks like."""

from functools import cache
from itertools import permutations, product

import numpy as np

from gpugraph.backend.language import Array

#: The kind of a pair (u, v): bit 0 for an arc from u to v, and bit 1 for one back.
NONE, OUT, IN, MUTUAL = range(4)
#: A set of kinds has a bit for each.
ANY_LINK = 0b1110

#: The kinds of the pairs (a, b), (b, c) and (a, c). In a wedge, b is the centre.
TRIADS = {
    "M1": (OUT, OUT, IN),
    "M2": (OUT, OUT, MUTUAL),
    "M3": (MUTUAL, MUTUAL, OUT),
    "M4": (MUTUAL, MUTUAL, MUTUAL),
    "M5": (OUT, OUT, OUT),
    "M6": (OUT, MUTUAL, OUT),
    "M7": (MUTUAL, OUT, OUT),
    "M8": (IN, OUT, NONE),
    "M9": (OUT, OUT, NONE),
    "M10": (OUT, IN, NONE),
    "M11": (MUTUAL, OUT, NONE),
    "M12": (MUTUAL, IN, NONE),
    "M13": (MUTUAL, MUTUAL, NONE),
}
#: The number of nodes in each motif.
MOTIFS = {**dict.fromkeys(TRIADS, 3), "bifan": 4, "edge": 2, "triangle": 3, "clique4": 4}


def flipped(kind: int) -> int:
    return (NONE, IN, OUT, MUTUAL)[kind]


def matching(kind: int, induced: bool) -> int:
    """The set of the kinds that a pair may have where the motif has `kind`."""
    return 1 << kind if induced else sum(1 << other for other in range(4) if other & kind == kind)


def link_kinds(motif: str, induced: bool) -> int:
    """The set of the kinds that occur in a closed motif, from either end."""
    kinds = {kind for pair in TRIADS.get(motif, (OUT, MUTUAL)) for kind in (pair, flipped(pair))}
    return sum(1 << k for k in range(4) if any(matching(kind, induced) >> k & 1 for kind in kinds))


@cache
def instances_by_triangle(motif: str, induced: bool) -> Array:
    """At 16 ab + 4 bc + ac, the instances of a closed motif in a triangle whose pairs have those kinds."""
    triads = list(product(range(4), repeat=3))
    if motif == "triangle":
        return np.array([all(triad) for triad in triads], np.int64)
    allowed = [matching(kind, induced) for kind in TRIADS[motif]]

    def placements(ab: int, bc: int, ac: int) -> int:
        kinds = [[NONE, ab, ac], [flipped(ab), NONE, bc], [flipped(ac), flipped(bc), NONE]]
        return sum(
            allowed[0] >> kinds[a][b] & allowed[1] >> kinds[b][c] & allowed[2] >> kinds[a][c] & 1
            for a, b, c in permutations(range(3))
        )

    return np.array([placements(*triad) // placements(*TRIADS[motif]) for triad in triads], np.int64)
