"""The multilevel search that Louvain, Leiden and ECG share."""

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int32s, Int64s, atomic_add
from gpugraph.community.contraction import contract, renumber
from gpugraph.community.level import Level, Objective
from gpugraph.community.moving import move_nodes, refine
from gpugraph.options import Salts

T = {"down": 0.02, "up": 0.02, "upmove": 1, "iters": 2}


def search(backend: Backend, level: Level, salts: Salts, labels: Array | None, refined: bool) -> Array:
    """Move nodes and contract until nothing merges, then move nodes again at each level on the way back.

    It starts from `labels`, which it may overwrite, or from singletons. With `refined`, as in Leiden, the
    parts that are contracted are smaller than the communities, so that later levels can move them.
    """
    finer: list[tuple[Level, Array]] = []
    while True:
        progress.report(f"level {len(finer) + 1}, {level.n:,} nodes")
        labels, totals = move_nodes(backend, level, salts.draw(), T["down"], _start(backend, level, labels))
        labels, mass, k = renumber(backend, labels, totals)
        if k == level.n:
            break
        parts, coarse_labels = labels, None
        if refined:
            fine_parts, fine_mass, n_parts = renumber(backend, *refine(backend, level, salts.draw(), labels))
            if n_parts < level.n:
                parts, mass, k = fine_parts, fine_mass, n_parts
                coarse_labels = backend.xp.empty(k, np.int32)
                coarse_labels[parts] = labels
        finer.append((level, parts))
        level, labels = contract(backend, level, parts, mass, k), coarse_labels
    while finer:
        level, parts = finer.pop()
        progress.report(f"back at level {len(finer) + 1}, {level.n:,} nodes")
        labels = labels.take(parts)
        if T["upmove"]:
            labels, _ = move_nodes(backend, level, salts.draw(), T["up"], _start(backend, level, labels))
    return labels


def _start(backend: Backend, level: Level, labels: Array | None) -> tuple[Array, Array] | None:
    if labels is None:
        return None
    totals = backend.xp.zeros(level.objective.mass.size, np.int64)
    _add_mass(backend, level.n, level.objective, labels, totals)
    return labels, totals


@kernel(contended=True)
def _add_mass(v: int, objective: Objective, labels: Int32s, totals: Int64s) -> None:
    for side in range(objective.sides):
        atomic_add(totals, side * objective.n + labels[v], objective.mass[side * objective.n + v])
