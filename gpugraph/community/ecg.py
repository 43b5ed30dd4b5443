"""ECG: ensemble clustering for graphs (Poulin and Théberge, 2019)."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any, cast

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, backend_of, is_cugraph, to_host
from gpugraph.backend.cuda.cugraph import Cugraph
from gpugraph.backend.language import Array
from gpugraph.community.cugraph import found_by_cugraph
from gpugraph.community.job import Job
from gpugraph.community.leiden import leiden_labels
from gpugraph.community.level import Level
from gpugraph.community.louvain import louvain_labels
from gpugraph.community.moving import AFRESH, MOST_SWEEPS, SETTLED, move_nodes, new_communities
from gpugraph.community.partition import Partition
from gpugraph.community.votes import BATCH, MOST_VOTES, Votes, add_votes, confidences, reweigh
from gpugraph.community.zoom import zoom_in
from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.compress import links_of
from gpugraph.graph.csr import Csr, upper_half
from gpugraph.graph.trees import degrees_without_trees
from gpugraph.options import one_of, real_number, whole_number
from gpugraph.runs import in_turn


@dataclass(frozen=True, eq=False, repr=False)
class EcgPartition(Partition):
    """A `Partition`, with what the ensemble says of it.

    Attributes
    ----------
    confidence
        For each node, from 0 to 1: how far the members agree with the result on which neighbours share its
        community. It is the Jaccard index of those two sets, pooled over the members, by edge weight.
    csi
        The community strength index, from 0 to 1: the mean of |2W - 1| over the edges' weights W. It is
        high when the members agree, but noise scores about 0.5 and a tree 0.9.
    """

    confidence: Array
    csi: float
    _graph: Graph
    _votes: Votes

    @cached_property
    def edge_weights(self) -> Array:
        """The paper's weight W of each edge, from `min_weight` to 1, in the order of `Graph.edges`."""
        g, home = self._graph, self._graph.home
        weighted, _ = reweigh(home, g.arcs(home), self._votes, use_weights=False, directed=g.directed)
        return (weighted if g.directed else upper_half(home, weighted)).weights

    def zoom(self, node: Any, threshold: float) -> Array:
        """The names of those in `node`'s community that it reaches by edges of weight W >= `threshold`."""
        return zoom_in(self._graph, self.labels, self.edge_weights, node, threshold)

    def columns(self) -> dict[str, Array]:
        return {**super().columns(), "confidence": to_host(self.confidence)}


def ecg(
    g: Any,
    *,
    resolution: float = 1.0,
    ensemble_size: int = 16,
    min_weight: float = 0.05,
    final: str = "louvain",
    final_weights: str = "product",
    initial: Any = None,
    seed: int = 0,
    backend: str | None = None,
    client: Any = None,
) -> EcgPartition:
    """Stable communities, by consensus among independent runs of Louvain's first level.

    An edge gets the weight W = min_weight + (1 - min_weight) * (the share of runs that keep its ends
    together), or `min_weight` if an end lies outside the 2-core. A full search then runs on these weights.

    Parameters
    ----------
    resolution
        Larger values give smaller communities. It applies to the members and to the final search.
    ensemble_size
        The number of members.
    min_weight
        The weight of an edge without votes, above 0 and below 1.
    final
        The final search: "louvain" or "leiden".
    final_weights
        What it runs on: "product" is W times the input weight, and "votes" is W alone.
    initial
        Labels for the final search to start from.
    client
        A Dask client whose workers run the members. The result is the same.

    The other parameters are those of `louvain`. The "cugraph" backend returns a plain `Partition`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> result = gg.ecg(gg.generators.ring_of_cliques(48, 5).graph)
    >>> result.n_communities, round(result.csi, 2)
    (48, 0.99)
    """
    size = whole_number("ensemble_size", ensemble_size, 1, MOST_VOTES)
    if (min_weight := real_number("min_weight", min_weight, 0, 1)) in (0, 1):
        raise InputError(f"min_weight must lie above 0 and below 1; got {min_weight}")
    search = leiden_labels if one_of("final", final, ("louvain", "leiden")) == "leiden" else louvain_labels
    use_weights = one_of("final_weights", final_weights, ("product", "votes")) == "product"
    if is_cugraph(backend):
        unsupported = {
            "initial=": initial is not None,
            "final=": final != "louvain",
            "final_weights=": not use_weights,
            "client=": client is not None,
            "a resolution of 0 or above 1 for ECG": not 0 < real_number("resolution", resolution, 0) <= 1,
        }
        options = {"ensemble_size": size, "min_weight": min_weight}
        return cast(EcgPartition, found_by_cugraph(g, Cugraph.ecg, resolution, seed, unsupported, **options))
    job = Job(g, resolution, initial, seed, backend)
    g, on = job.graph, job.backend

    # A directed graph needs its votes twice: on its symmetric rows, and on its arcs.
    views = [job.links, job.arcs] if g.directed else [job.links]
    cores = degrees_without_trees(on, job.links)
    votes = [Votes(counts, cores, size, min_weight) for counts in _poll_members(job, views, size, client)]
    level, csi = _final_level(job, votes[-1], use_weights) if g.n_entries else (None, 1.0)
    result = job.partition(search(job, level) if level else job.singletons(), job.resolution, level)
    confidence = confidences(on, job.links, votes[0], on.asarray(result.labels))
    kept = Votes(g.home.asarray(votes[-1].counts), g.home.asarray(cores), size, min_weight)
    return EcgPartition(**vars(result), confidence=g.home.asarray(confidence), csi=csi, _graph=g, _votes=kept)


def _poll_members(job: Job, views: list[Csr], size: int, client: Any) -> list[Array]:
    """For each entry of each view, the number of members that keep its ends together."""
    on, n = job.backend, job.graph.n_nodes
    counts = [on.xp.zeros_like(view.indices, np.uint16) for view in views]
    if job.graph.n_entries == 0:
        return counts
    level, salts = job.level(), [job.salts.draw() for _ in range(size)]
    from_workers = in_turn(_member_on_worker, level, salts, client)
    for first in range(0, size, BATCH):
        batch, ballots = salts[first : first + BATCH], on.xp.zeros((n, BATCH), np.int32)
        progress.report(f"{first} of {size} members")
        members = on.map(partial(_member, level), batch) if client is None else from_workers
        for column, labels in enumerate(islice(members, len(batch))):
            ballots[:, column] = labels
            progress.report(f"{first + column + 1} of {size} members")
        for view, view_counts in zip(views, counts, strict=True):
            add_votes(on, view, ballots, len(batch), view_counts)
    return counts


def _member(level: Level, backend: Backend, salt: int) -> Array:
    communities = new_communities(backend, level.objective)
    move_nodes(backend, level, communities, AFRESH, communities.labels, salt, SETTLED, MOST_SWEEPS)
    return communities.labels


def _member_on_worker(level: Level, salt: int) -> Array:
    return _member(level, backend_of(level.rows.indptr, level.n_entries), salt)


def _final_level(job: Job, votes: Votes, use_weights: bool) -> tuple[Level, float]:
    """What the final search runs on, and the CSI, given the votes on the graph's own entries."""
    g, on = job.graph, job.backend
    arcs, clarity = reweigh(on, job.arcs, votes, use_weights=use_weights, directed=g.directed)
    links = links_of(on, arcs) if g.directed else arcs
    return job.level(links=links, arcs=arcs), clarity / g.n_edges
