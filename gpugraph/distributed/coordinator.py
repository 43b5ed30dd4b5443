"""The backend of a sharded graph. A method's own driver runs on the client, with all that is kept for nodes.

Whatever reads edges goes to the shards as Dask tasks. They change none of their inputs, so Dask can run them
again when a worker is lost.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import pairwise
from operator import getitem, or_
from typing import Any

import numpy as np

from gpugraph.backend import Backend, CpuBackend
from gpugraph.backend.base import Item, Result
from gpugraph.backend.kernel import Kernel, QueueLength, Routine
from gpugraph.backend.language import Array
from gpugraph.community import moving
from gpugraph.community.contraction import Grouping, contract
from gpugraph.community.level import Level, level_of
from gpugraph.distributed import tasks
from gpugraph.distributed.shards import Cluster, Future, Sharded, refuse
from gpugraph.distributed.shuffle import csr_of, delivered, summed_rows
from gpugraph.graph.components import first_members
from gpugraph.graph.compress import links_of
from gpugraph.graph.csr import Csr
from gpugraph.runs import send

#: The kernels of one row that may be launched on shards, and what each writes at that row or its entries.
WRITTEN = {
    "gpugraph.community.level._to_fixed_point": ("weights", "shifts", "fine_mass"),
    "gpugraph.community.votes._count_votes": ("counts",),
    "gpugraph.community.votes._rate_node": ("confidence",),
    "gpugraph.community.votes._reweigh_row": ("weights", "clarity"),
    "gpugraph.graph.csr._read_diagonal": ("weights",),
    "gpugraph.graph.trees._sum_neighbours": ("degrees", "sums"),
    "gpugraph.metrics.quality._weigh_rows": ("inside", "strengths"),
}


class Coordinator(CpuBackend):
    def __init__(self, cluster: Cluster, n_nodes: int) -> None:
        super().__init__(n_nodes, threads=1)
        self.cluster, self.name = cluster, cluster.backend
        self._objective: tuple[Any, Future] = None, None

    def asarray(self, array: Array) -> Array:
        return array if isinstance(array, Sharded) else super().asarray(array)

    def require_memory(self, size: int, job: str, advice: str) -> None:
        """The shards were sized for their workers."""

    def map(self, job: Callable[[Backend, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return Backend.map(self, job, items)

    def run(self, routine: Routine, arguments: Sequence[Any]) -> int:
        level, *rest = arguments
        if not isinstance(level, Level):
            return super().run(routine, arguments)
        if len(level.rows.indices.layout.shards) > 1:
            return Backend.run(self, routine, arguments)
        whole = partial(tasks.search_whole, routine.symbol, _without_rows(level), *rest)
        (searched,) = self.on_shards(whole, level.rows)
        result, communities = searched.result()
        for array, found in zip(rest[0], communities, strict=True):
            array[:] = found
        return result

    def launch(self, kernel: Kernel, count: int | QueueLength, arguments: Sequence[Any]) -> None:
        values = tasks.spelled_out(kernel, arguments)
        sharded = {path: value for path, value in values.items() if isinstance(value, Sharded)}
        if not sharded:
            super().launch(kernel, count, arguments)
        elif kernel is moving.choose_move:
            self._play_round(count, *arguments[1:])
        else:
            self._launch_on_rows(kernel, values, sharded)

    def on_shards(self, task: Callable[..., Any], rows: Any, *more: Future) -> list[Future]:
        """`task(shard, rows, *more)` for each shard of a `Csr` or of `Rows`."""
        return [self._on_shard(task, rows, i, *more) for i in range(len(rows.indices.layout.shards))]

    def _on_shard(self, task: Callable[..., Any], rows: Any, i: int, *more: Future) -> Future:
        weights = rows.weights.pieces[i] if rows.weight_mask else rows.weights
        pieces = rows.indices.layout.shards[i], rows.indices.pieces[i], weights
        return self.cluster.submit(
            partial(tasks.with_rows, task, type(rows), rows.weight_mask), *pieces, *more
        )

    def _launch_on_rows(self, kernel: Kernel, values: dict[str, Any], sharded: dict[str, Sharded]) -> None:
        written = WRITTEN.get(kernel.symbol) or refuse()
        cluster, layout = self.cluster, next(iter(sharded.values())).layout
        outputs = {path: values[path] for path in written if path not in sharded}
        futures = {path: array.pieces for path, array in sharded.items()} | {
            path.replace(".indices", ".indptr"): array.layout.shards
            for path, array in sharded.items()
            if path.endswith(".indices")
        }
        given = {path: value for path, value in values.items() if path not in (*futures, *outputs)}
        shapes = {path: array.shape for path, array in outputs.items()}
        task, sent = (
            partial(tasks.launch, kernel.symbol, written, shapes, [*futures]),
            send(cluster.client, given),
        )
        results = [cluster.submit(task, sent, *pieces) for pieces in zip(*futures.values(), strict=True)]
        for path in written:
            pieces = [cluster.submit(getitem, result, path) for result in results]
            if path in sharded:
                sharded[path].pieces = pieces
            else:
                for (start, stop), piece in zip(layout.runs(), cluster.client.gather(pieces), strict=True):
                    outputs[path][..., start:stop] = piece

    def _play_round(self, count: Any, rows: Any, objective: Any, communities: Any, *state: Any) -> None:
        """The shards get the labels and their part of the queue, and answer with moves and bids."""
        plan, turns, bids, sweep, now = state
        if count == 0:
            return
        labels = communities.labels, plan.bounds if plan.start == moving.REFINE else None, turns.last_leads
        turn = tasks.Round(plan.start, plan.salt, bids.wary_from, turns.edge_bits, sweep, now)
        answers = self._ask_shards(turns.queue[:count], labels, turn, rows, objective)
        for start, answer in answers.items():
            turns.targets[start : start + answer.targets.size] = answer.targets
            turns.leads[start : start + answer.leads.size] = answer.leads
            for end in range(2):
                bids.limits[2 * start + end :: 2][answer.movers] = answer.limits[:, end]
            np.maximum.at(bids.highest, answer.bid_on, answer.highest)
        woken = np.unpackbits(reduce(or_, (answer.woken for answer in answers.values())), count=objective.n)
        communities.states[np.flatnonzero(woken.view(bool))] = moving.AWAKE

    def _ask_shards(
        self, queue: Array, labels: Any, turn: tasks.Round, rows: Any, objective: Any
    ) -> dict[int, tasks.Answer]:
        """The answers, keyed by the place in the queue at which each shard's nodes start."""
        client = self.cluster.client
        if self._objective[0] is not objective:
            self._objective = objective, send(client, objective)
        sent = self._objective[1], send(client, labels)
        cuts = np.searchsorted(queue, rows.indices.layout.bounds).tolist()  # one thread queues them in order
        asked = {
            start: self._on_shard(partial(tasks.choose, turn, queue[start:stop]), rows, i, *sent)
            for i, (start, stop) in enumerate(pairwise(cuts))
            if start < stop
        }
        return client.gather(asked)


def _without_rows(level: Any) -> Any:
    return level._replace(rows=None)


@contract.register
def _contract(backend: Coordinator, level: Level, grouping: Grouping) -> Level:
    """Each shard contracts its own rows. A row of the next level may name a neighbour once for each."""
    cluster = backend.cluster
    sent = send(cluster.client, (_without_rows(level), grouping))
    parts = backend.on_shards(tasks.contract_rows, level.rows, sent)
    outlines = [cluster.submit(lambda part: np.diff(part[0].indptr), part) for part in parts]
    terms, mass = [cluster.submit(getitem, part, 0) for part in parts], cluster.submit(getitem, parts[0], 1)
    rows = summed_rows(cluster, terms, sum(outline.result() for outline in outlines))
    return level_of(backend, rows, grouping.k, level.objective.sides, mass.result(), level.rate, level.is_cpm)


@first_members.register
def _first_members(backend: Coordinator, links: Csr, groups: Array) -> Array:
    """Each shard finds the pieces that its own edges make. Edges to their first members then join them."""
    cpu, n = CpuBackend(links.n_rows), links.n_rows
    forests = backend.on_shards(tasks.forest, links, send(backend.cluster.client, groups))
    firsts = forests[0].result()
    for forest in forests[1:]:
        pairs = np.stack([np.minimum(firsts, other := forest.result()), np.maximum(firsts, other)], 1)
        firsts = first_members(cpu, Csr(2 * np.arange(n + 1), pairs.ravel(), np.ones(1), 0), groups)
    return firsts


@links_of.register
def _links_of(backend: Coordinator, arcs: Csr) -> Csr:
    bounds = arcs.indices.layout.bounds
    lists = backend.on_shards(partial(tasks.route_arcs, bounds), arcs)
    return csr_of(backend.cluster, bounds, delivered(backend.cluster, lists, len(lists)), forward_only=False)
