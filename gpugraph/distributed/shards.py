"""Arrays with a value for each entry of some rows, which workers hold in runs of whole rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np

from gpugraph.backend import Backend, choose
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.runs import submit, worker_threads

#: A task gets a shard of one entry for so many bytes of its share of memory. Sorting takes a third of them.
BYTES_PER_ENTRY = 256
Future = Any


class NotShardedError(InputError, AttributeError):
    """Something asked for edges that are not in one place."""


def refuse(*_: Any, **__: Any) -> NoReturn:
    raise NotShardedError(
        "this needs all the edges in one place. A ShardedGraph takes louvain, leiden, ecg (without client="
        " and edge_weights), connected_components and metrics.modularity"
    )


class Cluster(NamedTuple):
    client: Any
    backend: str  # the workers'
    most_entries: int  # of a shard

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        return submit(self.client, function, *arguments)

    def cut(self, lengths: Array, spread: bool) -> list[int]:
        """The bounds of even shards. Unless they are to `spread`, rows that fit one shard make one."""
        ends, threads = lengths.cumsum(), worker_threads(self.client)
        total = int(lengths.sum())
        count = -(-total // self.most_entries)
        if spread or count > 1:
            count = -(-count // threads) * threads
        inner = np.searchsorted(ends, np.arange(1, count) * (total / max(count, 1)), "right")
        return [0, *sorted(set(inner.tolist()) - {0, lengths.size}), lengths.size]


class Shard(NamedTuple):
    """What a worker knows of its run of rows, apart from their entries."""

    backend: str
    n: int
    start: int
    indptr: Array  # from 0

    @property
    def stop(self) -> int:
        return self.start + self.indptr.size - 1

    @property
    def processor(self) -> Backend:
        return choose(self.backend, int(self.indptr[-1]))

    def padded(self) -> Array:
        """Offsets for all n rows, the others being empty. With them, kernels run on a shard as they are."""
        return self.processor.asarray(np.pad(self.indptr, (self.start, self.n - self.stop), "edge"))


@dataclass(frozen=True)
class Layout:
    cluster: Cluster
    bounds: list[int]
    shards: list[Future]
    n_entries: int

    def runs(self) -> Iterator[tuple[int, int]]:
        return pairwise(self.bounds)


class Sharded:
    """Stands for an array in a `Csr` or in `Rows`. A piece of None is zeros that nothing has written yet."""

    def __init__(self, layout: Layout, dtype: Any, pieces: list[Future] | None = None) -> None:
        self.layout, self.dtype, self.size = layout, np.dtype(dtype), layout.n_entries
        self.pieces = pieces or [None] * len(layout.shards)

    def min(self) -> float:
        return min(self._of_pieces(lambda piece: float(piece.min()) if piece.size else np.inf))

    def max(self) -> float:
        return max(self._of_pieces(lambda piece: float(piece.max()) if piece.size else 0.0))

    def sum(self) -> float:
        return sum(self._of_pieces(lambda piece: float(piece.sum())))

    def _of_pieces(self, function: Callable[[Array], float]) -> list[float]:
        cluster = self.layout.cluster
        return cluster.client.gather([cluster.submit(function, piece) for piece in self.pieces])

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> "Sharded":
        if function not in (np.empty_like, np.zeros_like) or len(arguments) != 2:
            refuse()
        return Sharded(self.layout, arguments[1])

    __array__ = __getattr__ = __getitem__ = __reduce__ = refuse
