"""What the backend is to a compiled routine, and how its calls on the backend are translated.

There `backend` points to four words. Three come with the call: the board, and the free part of an arena,
which a routine uses as a stack, so that pages are touched once and reused. What does not fit is taken
from the C heap in blocks, each starting with the address of the one before; the fourth word is the last.
"""

import ast
from typing import Any

from numba import types

from gpugraph.backend.cpu import crew, intrinsics
from gpugraph.backend.cpu.crew import SHARED_FROM, THREADS, call_entry, share
from gpugraph.backend.cpu.intrinsics import item_size, on_stack, pointer
from gpugraph.backend.cpu.offsets import write_offsets
from gpugraph.backend.cpu.tables import new_table
from gpugraph.backend.kernel import Function, Kernel, Program, blank
from gpugraph.backend.language import Array, Int64s, Table, int64
from gpugraph.backend.translate import Native, Rewriter, Translator

BOARD, TOP, LIMIT, LAST_BLOCK = range(4)
PASSED_ON = 3
ALIGNMENT = 64
malloc = Native(types.ExternalFunction("malloc", types.int64(types.int64)))
free = Native(types.ExternalFunction("free", types.void(types.int64)))
unpack, body = blank(), blank()


def entry(words: int, start: int, stop: int, worker: int) -> int:
    given = pointer(words, int64)
    backend = pointer(on_stack((given[BOARD], given[TOP], given[LIMIT], int64(0))), int64)
    (*arguments,) = unpack(words + 8 * PASSED_ON)
    result = body(backend, *arguments)
    block = backend[LAST_BLOCK]
    while block != 0:
        previous = pointer(block, int64)[0]
        free(block)  # type: ignore[operator]
        block = previous
    return result


def board_of(backend: Int64s) -> Int64s:
    return pointer(backend[BOARD], int64)


def _empty(backend: Int64s, size: int, dtype: Any) -> Array:
    return pointer(_allocate(backend, size * item_size(dtype)), dtype)


def _allocate(backend: Int64s, n_bytes: int) -> int:
    start = (backend[TOP] + ALIGNMENT - 1) & -ALIGNMENT
    if start + n_bytes <= backend[LIMIT]:
        backend[TOP] = start + n_bytes
        return start
    block = malloc(ALIGNMENT + n_bytes)  # type: ignore[operator]
    pointer(block, int64)[0] = backend[LAST_BLOCK]
    backend[LAST_BLOCK] = block
    return block + ALIGNMENT


def _zeros(backend: Int64s, size: int, dtype: Any) -> Array:
    array = _empty(backend, size, dtype)
    for i in range(size):
        array[i] = 0
    return array


def _offsets(backend: Int64s, counts: Array, size: int) -> Int64s:
    offsets = _empty(backend, size + 1, int64)
    write_offsets(counts, size, offsets)
    return offsets


def _table(backend: Int64s, widest: int, n_keys: int) -> Table:
    return new_table(backend, board_of(backend)[THREADS], widest, n_keys)


def _trim(backend: Int64s, array: Array, size: int) -> Array:
    return array


def _queue_length(backend: Int64s, lengths: Int64s, which: int, bound: int) -> int:
    return lengths[which]


def _begin_level(backend: Int64s, depth: int, n_nodes: int, n_entries: int) -> None:
    if n_entries < SHARED_FROM:
        backend[BOARD] = _allocate(backend, 8 * (THREADS + 1))
        board_of(backend)[THREADS] = 1


def _launch_shared(backend: Int64s, address: int, words: int, count: int) -> None:
    share(board_of(backend), address, words, 0, count)


def _launch_alone(backend: Int64s, address: int, words: int, count: int) -> int:
    return call_entry(address, words, 0, count, 0)


MEANINGS = {
    crew.board_of: board_of,
    crew.call_entry: Native(intrinsics.call_entry),
    crew.call_void: Native(intrinsics.call_void),
    crew.atomic_load: Native(intrinsics.atomic_load),
    crew.atomic_store: Native(intrinsics.atomic("xchg")),
}
_METHODS = {
    method.__name__[1:]: method
    for method in (_empty, _zeros, _offsets, _table, _trim, _queue_length, _begin_level)
}


class RoutineTranslator(Translator):
    """Keeps bundles whole, since routines build and return them."""

    def bundles(self, function: Function) -> dict[str, list[str]]:
        return {}

    def rewriter(self, *context: Any) -> Rewriter:
        return _RoutineRewriter(self, *context)


class _RoutineRewriter(Rewriter):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node.func:
            case ast.Attribute(ast.Name("backend") as backend, method):
                return super().visit_Call(
                    self._call(f"backend_{method}", _METHODS[method], backend, *node.args)
                )
            case ast.Name(name) if isinstance(self.scope.get(name), Program):
                return self._launch(self.scope[name], *map(self.visit, node.args))
        return super().visit_Call(node)

    def _launch(self, program: Program, backend: ast.expr, *arguments: ast.expr) -> ast.AST:
        is_kernel = isinstance(program, Kernel)
        count, arguments = (arguments[0], arguments[1:]) if is_kernel else (ast.Constant(0), arguments)
        given = dict(zip(program.annotations, map(ast.unparse, arguments), strict=True))
        paths = (parameter.path.partition(".") for parameter in program.parameters)
        words = [f"({given[name]}){dot}{fields}" for name, dot, fields in paths]
        leading = [] if is_kernel else [f"{ast.unparse(backend)}[{word}]" for word in range(PASSED_ON)]
        flat = ast.parse(f"({', '.join(leading + words)},)", mode="eval").body
        packed = self._call(f"pack_{program.name}", intrinsics.packer(program, len(leading)), flat)
        address = self._call(f"address_{program.name}", intrinsics.address_of(program))
        launch = _launch_shared if isinstance(program, Kernel) and not program.contended else _launch_alone
        return self._call(launch.__name__, launch, backend, address, packed, count)

    def _call(self, name: str, callee: Any, *arguments: ast.expr) -> ast.Call:
        self.scope[name] = callee
        return ast.Call(ast.Name(name), list(arguments), [])
