"""Compiles a kernel or a routine with Numba, to machine code that needs neither Numba nor Python.

Arrays are bare pointers here: there are no reference counts for threads to fight over, and no test
for a negative index on every access.
"""

import re
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types

from gpugraph.backend import language
from gpugraph.backend.cpu import intrinsics, routines, vectors
from gpugraph.backend.cpu.intrinsics import advance
from gpugraph.backend.kernel import Function, Kernel, Program, Variant, blank
from gpugraph.backend.language import Int32s, Int64s, Table, int32
from gpugraph.backend.translate import Native, Translator

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_ENTRY_SIGNATURE = types.int64(types.int64, types.int64, types.int64, types.int64)


def _push_without_branch(wanted: bool, queue: Int32s, lengths: Int64s, which: int, value: int) -> None:
    length = lengths[which]
    queue[length] = int32(value)
    lengths[which] = length + wanted


_HINTS: dict[Function, Any] = {
    language.prefetch: Native(intrinsics.prefetch),
    language.pick: Native(intrinsics.pick),
}
_ATOMICS: dict[Function, Any] = {
    language.atomic_add: Native(intrinsics.atomic("add")),
    language.atomic_max: Native(intrinsics.atomic("max")),
    language.atomic_swap_if: Native(intrinsics.atomic_swap_if),
}
_inline = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
_ALONE = Translator({**_HINTS, language.push_if: _push_without_branch}, _inline)
_AMONG_THREADS = Translator({**_HINTS, **_ATOMICS}, _inline)
_ROUTINES = routines.RoutineTranslator({**_ATOMICS, **routines.MEANINGS}, _inline)


@cache
def _for_panels(variant: Variant) -> Translator:
    casts = {language.real: numba.from_dtype(variant.precision), language.widen: types.float64}
    meanings = {cast: Native(vectors.cast_to(kind, variant.columns)) for cast, kind in casts.items()}
    return Translator({**_AMONG_THREADS.meanings, **meanings}, _inline)


# Templates of the entry points: these, and the starred names, are filled in for each kernel.
unpack, body = blank(), blank()


def _kernel_entry(words: int, start: int, stop: int, worker: int) -> int:
    (*arguments,) = unpack(words)
    for item in range(start, stop):
        body(item, *arguments)
    return 0


def _table_kernel_entry(words: int, start: int, stop: int, worker: int) -> int:
    keys, sums, slots, capacity, *arguments = unpack(words)
    own = worker * capacity
    for item in range(start, stop):
        body(item, advance(keys, own), advance(sums, own), advance(slots, own), capacity, *arguments)
    return 0


def _entry_point(program: Program) -> Function:
    translator: Translator = _ROUTINES
    template, arguments = routines.entry, len(program.annotations)
    if isinstance(program, Kernel):
        translator = _ALONE if program.contended else _AMONG_THREADS
        translator = _for_panels(program.variant) if program.variant else translator
        template = _table_kernel_entry if program.has_table else _kernel_entry
        arguments = len(program.parameters) - len(Table._fields) * program.has_table
    blanks = {"unpack": intrinsics.unpacker(program, translator is _ROUTINES), "body": program.function}
    return translator.translate(template, arguments=arguments, names=blanks)


def compile_object(program: Program, machine: Any, symbol: str) -> bytes:
    """An object file for the target `machine` that exports the program as `symbol`."""
    compiled = numba.cfunc(_ENTRY_SIGNATURE, **_OPTIONS)(_entry_point(program))
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for value in [*module.functions, *module.global_variables]:
        if value.name == compiled.native_name:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    for function in module.functions:
        if function.is_declaration and re.match("Py|numba_|NRT_", function.name):
            raise TypeError(
                f"{program.name} may raise or allocate (it needs {function.name}), which kernels cannot"
            )
    return machine.emit_object(module)
