"""The CUDA backend: CuPy arrays, and kernels compiled by `cupyx.jit`."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from gpugraph.backend.base import Backend
from gpugraph.backend.cuda import teams
from gpugraph.backend.kernel import Function, Kernel, QueueLength
from gpugraph.backend.language import Array, Table
from gpugraph.backend.table import slots_needed
from gpugraph.errors import BackendError

BLOCKS_PER_MULTIPROCESSOR = 16
#: The slots of global memory that hubs' tables may take together, at 12 bytes each.
HUB_SLOTS = 1 << 26
_INSTALL = 'install gpugraph with its "cuda12" or "cuda13" extra, whichever matches the NVIDIA driver'


class CudaBackend(Backend):
    """CuPy's current device. `compile_launcher` builds a function of (grid, block, arguments)."""

    name = "cuda"

    def __init__(self, cupy: Any, compile_launcher: Callable[[Kernel, bool], Function]) -> None:
        self.xp = cupy
        self.device = cupy.cuda.Device()
        self.place = f"cuda:{self.device.id}"
        self._multiprocessors = self.device.attributes["MultiProcessorCount"]
        self._launcher = cache(compile_launcher)
        self._no_lengths = cupy.zeros(1, np.int64)

    @cached_property
    def sparse(self) -> Any:
        import cupyx.scipy.sparse

        return cupyx.scipy.sparse

    def asarray(self, array: Array) -> Array:
        return self.xp.ascontiguousarray(self.xp.asarray(array))

    def launch(self, kernel: Kernel, count: int | QueueLength, arguments: Sequence[Any]) -> None:
        lengths, which, bound = (
            count if isinstance(count, QueueLength) else (self._no_lengths, -1, int(count))
        )
        bound *= kernel.variant.columns if kernel.variant else 1
        if bound == 0:
            return
        words = _marshal(kernel)(*arguments)
        if kernel.has_table:
            (keys, sums, _, capacity), words = words[: len(Table._fields)], words[len(Table._fields) :]
            if capacity:
                hub_words = (bound, lengths, which, keys, sums, capacity, *words)
                self._launcher(kernel, True)(
                    (min(keys.size // capacity, bound),), (teams.HUB_BLOCK,), hub_words
                )
        wanted = bound if kernel.width else -(-bound // teams.BLOCK)
        blocks = min(wanted, self._multiprocessors * BLOCKS_PER_MULTIPROCESSOR)
        self._launcher(kernel, False)((blocks,), (teams.BLOCK,), (bound, lengths, which, *words))

    def table(self, widest: int, n_keys: int) -> Table:
        has_hubs = widest > teams.WIDTH_PER_LANE * teams.BLOCK
        capacity = slots_needed(min(widest, n_keys)) if has_hubs else 0
        size = capacity * max(1, min(HUB_SLOTS // max(capacity, 1), 4 * self._multiprocessors))
        keys = self.xp.zeros(size, np.int32)
        return Table(keys, self.xp.zeros(size, np.int64), keys, capacity)

    def trim(self, array: Array, size: int) -> Array:
        # Unlike host memory, device memory is taken whether or not it is touched.
        return array[:size].copy()

    def queue_length(self, lengths: Array, which: int, bound: int) -> QueueLength:
        return QueueLength(lengths, which, bound)

    def synchronize(self) -> None:
        self.device.synchronize()

    def free_memory(self) -> int:
        return self.device.mem_info[0] + self.xp.get_default_memory_pool().free_bytes()


@cache
def _marshal(kernel: Kernel) -> Function:
    # CuPy passes Python's int and float as 64 bits, but NumPy's scalars and bool at their own width.
    return kernel.marshal(
        lambda parameter, value: (
            value if parameter.is_array else f"{'float' if parameter.dtype.kind == 'f' else 'int'}({value})"
        ),
        "({},)",
    )


def current_device() -> CudaBackend:
    """The backend of CuPy's current device, or an error that says why there is none."""
    try:
        import cupy
    except ImportError as error:
        raise BackendError(f"the cuda backend needs CuPy, which did not import: {_INSTALL}") from error
    try:
        return _backend_of(cupy.cuda.runtime.getDevice())
    except (RuntimeError, OSError, cupy.cuda.compiler.CompileException) as error:
        reason = str(error).strip().partition("\n")[0]
        raise BackendError(
            f"the cuda backend found no working GPU ({reason}): it needs an NVIDIA GPU and driver; {_INSTALL}"
        ) from error


@cache
def _backend_of(device_id: int) -> CudaBackend:
    import cupy

    from gpugraph.backend.cuda.compiler import compile_launcher

    int(cupy.arange(2).sum())  # a driver alone is not enough: the run-time compiler must work too
    return CudaBackend(cupy, compile_launcher)
