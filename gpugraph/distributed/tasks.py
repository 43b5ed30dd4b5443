"""What a worker does with a shard: the kernels of one machine, on rows of which the others are empty."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import Kernel, is_bundle
from gpugraph.backend.language import Array
from gpugraph.backend.table import LOOK_AHEAD, Rows
from gpugraph.community import moving
from gpugraph.community.bids import Bids
from gpugraph.community.contraction import Grouping, contract
from gpugraph.community.level import Level, Objective
from gpugraph.community.moving import Communities, Plan, Turns
from gpugraph.community.multilevel import resumed_communities
from gpugraph.distributed.shards import Shard
from gpugraph.distributed.shuffle import Entries, by_shard
from gpugraph.graph.components import first_members
from gpugraph.graph.csr import Csr, entries


class Round(NamedTuple):
    start: int
    salt: int
    wary_from: int
    edge_bits: int
    sweep: int
    now: int


class Answer(NamedTuple):
    targets: Array  # of the queued nodes
    leads: Array
    movers: Array  # the places in the queue of those that want to move
    limits: Array  # two for each mover
    bid_on: Array
    highest: Array  # on those communities
    woken: Array  # a bit for each node


def spelled_out(kernel: Kernel, arguments: Sequence[Any]) -> dict[str, Any]:
    """A launch's arguments, keyed by the paths of the kernel's parameters."""
    fields = (field for value in arguments for field in (value if isinstance(value, tuple) else [value]))
    return {parameter.path: field for parameter, field in zip(kernel.parameters, fields, strict=True)}


def _converted(convert: Callable[[Array], Array], value: Any) -> Any:
    """The value, with every array in it converted."""
    if is_bundle(type(value)):
        return value._make(_converted(convert, field) for field in value)
    return convert(value) if getattr(value, "ndim", 0) else value


def launch(
    symbol: str, written: Sequence[str], shapes: dict[str, Any], paths: list[str], given: Any, *pieces: Any
) -> dict[str, Array]:
    """Run a kernel of one row. Of the arrays `written`, those in `shapes` have a value for each node."""
    kernel, values = resolve_name(symbol), given | dict(zip(paths, pieces, strict=True))
    shard = next(piece for piece in pieces if isinstance(piece, Shard))
    on, dtypes = shard.processor, {parameter.path: parameter.dtype for parameter in kernel.parameters}
    n_entries = next(values[path] for path in paths if path.endswith(".indices")).size
    for path, value in (values | dict.fromkeys(shapes)).items():
        if isinstance(value, Shard):
            values[path] = value.padded()
        elif value is None:
            values[path] = on.xp.zeros(shapes.get(path, n_entries), dtypes[path])
        else:
            values[path] = value.copy() if path in written else _converted(on.asarray, value)
    arguments = [
        kind._make(values[f"{name}.{field}"] for field in kind._fields) if is_bundle(kind) else values[name]
        for name, kind in kernel.annotations.items()
    ]
    kernel(on, shard.stop, *arguments)
    own = slice(shard.start, shard.stop)
    return {
        path: to_host(values[path][..., own].copy()) if path in shapes else values[path] for path in written
    }


def with_rows(
    task: Callable[..., Any], kind: Any, mask: int, shard: Shard, indices: Array, weights: Array, *more: Any
) -> Any:
    on = shard.processor
    return task(on, kind(shard.padded(), indices, on.asarray(weights), mask), *more)


def choose(turn: Round, queue: Array, on: Backend, rows: Rows, objective: Objective, state: Any) -> Answer:
    xp, n, count = on.xp, objective.n, queue.size
    objective = _converted(on.asarray, objective)
    communities = resumed_communities(on, objective, on.asarray(state[0]))
    communities.states.fill(moving.ASLEEP)
    plan = Plan(turn.start, communities.labels if state[1] is None else on.asarray(state[1]), turn.salt)
    queue, targets = on.asarray(np.pad(queue, (0, LOOK_AHEAD))), xp.empty(count, np.int32)
    leads = xp.empty(count, np.uint8)
    turns = Turns(queue, targets, xp.empty(1, np.int64), leads, on.asarray(state[2]), turn.edge_bits)
    bids = Bids(xp.zeros(n, np.int64), xp.empty((count, 2), np.int64), turn.salt, turn.wary_from)
    nodes = turns.queue[:count]
    table = on.table(int((rows.indptr[1:][nodes] - rows.indptr[nodes]).max()), n)
    moving.choose_move(
        on, count, table, rows, objective, communities, plan, turns, bids, turn.sweep, turn.now
    )
    own = communities.labels[nodes]
    movers = xp.flatnonzero((turns.targets != own) & (turns.targets != moving.NOWHERE))
    ends = xp.concatenate([own[movers], turns.targets[movers]])
    ends = ends[bids.highest[ends] != 0]
    woken = xp.packbits(communities.states)
    limits = bids.limits.take(movers, 0)
    answer = Answer(targets, leads, movers.astype(np.int32), limits, ends, bids.highest[ends], woken)
    return _converted(to_host, answer)


def search_whole(symbol: str, level: Level, communities: Communities, *rest: Any) -> tuple[int, Communities]:
    """Run a routine of the search on a level that one worker holds. `rest` ends with its backend and rows."""
    *options, on, rows = rest
    level = _converted(on.asarray, level)._replace(rows=rows)
    communities = _converted(lambda array: on.asarray(array).copy(), communities)
    result = resolve_name(symbol)(
        on, level, communities, *(_converted(on.asarray, option) for option in options)
    )
    return result, _converted(to_host, communities)


def contract_rows(on: Backend, rows: Rows, given: tuple[Level, Grouping]) -> tuple[Rows, Array]:
    """What these rows give the next level's, and that level's masses."""
    level, grouping = (_converted(on.asarray, value) for value in given)
    coarse = contract(on, level._replace(rows=rows), grouping)
    return _converted(to_host, coarse.rows), to_host(coarse.objective.mass)


def forest(on: Backend, links: Csr, groups: Array) -> Array:
    return to_host(first_members(on, links, on.asarray(groups)))


def route_arcs(bounds: list[int], on: Backend, arcs: Csr) -> list[Entries]:
    return by_shard(bounds, *(_converted(to_host, column) for column in entries(on, arcs)))
