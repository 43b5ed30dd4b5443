"""Compiles a kernel or a routine with Numba, to machine code that needs neither Numba nor Python.

Arrays are bare pointers here: there are no reference counts for threads to fight over, and no test
for a negative index on every access.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gpugraph.backend import language
from gpugraph.backend.cpu import crew
from gpugraph.backend.kernel import Kernel, Parameter, Program, Routine, queue_length
from gpugraph.backend.language import Int32s, Int64s, int32
from gpugraph.backend.translate import Native, Translator, blank

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_WORD = ir.IntType(64)
_ENTRY_SIGNATURE = types.int64(types.int64, types.int64, types.int64, types.int64)


def _element(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> list[Any]:
    """For a call `f(array, index, operands...)`: the element's address, then the operands in its type."""
    array, index, *operands = signature.args
    address = builder.gep(values[0], [context.cast(builder, values[1], index, types.int64)])
    pairs = zip(values[2:], operands, strict=True)
    return [address, *(context.cast(builder, value, kind, array.dtype) for value, kind in pairs)]


def _atomic(operation: str) -> Native:
    def typer(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.atomic_rmw(operation, *_element(context, builder, signature, values), "acq_rel")

        return array.dtype(array, index, value), generate

    return Native(intrinsic(typer))


@intrinsic
def _atomic_swap_if(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        outcome = builder.cmpxchg(*_element(context, builder, signature, values), "acq_rel", "acquire")
        return builder.extract_value(outcome, 0)

    return array.dtype(array, index, expected, value), generate


@intrinsic
def _atomic_load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(*_element(context, builder, signature, values), "acquire", 8)

    return array.dtype(array, index), generate


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(*_element(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_close, data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [address, read, keep_close, data])

    return types.void(array, index), generate


@intrinsic
def _advance(_: Any, array: Any, index: Any) -> Any:
    return array(array, index), lambda *call: _element(*call)[0]


def _call_address(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    kind = ir.FunctionType(_WORD, [_WORD] * (len(values) - 1))
    return builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])


@intrinsic
def _call_entry(_: Any, address: Any, words: Any, start: Any, stop: Any, worker: Any) -> Any:
    return types.int64(*[types.int64] * 5), _call_address


@intrinsic
def _call_void(_: Any, address: Any) -> Any:
    return types.int64(types.int64), _call_address


def _record(parameters: Sequence[Parameter]) -> Any:
    kinds = [(numba.from_dtype(parameter.dtype), parameter.is_array) for parameter in parameters]
    return types.Tuple([types.CPointer(kind) if is_array else kind for kind, is_array in kinds])


def _unpacker(parameters: Sequence[Parameter]) -> Native:
    """An intrinsic that reads a launch's words."""
    record = _record(parameters)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], context.get_value_type(record).as_pointer()))

    return Native(intrinsic(lambda _, words: (record(types.int64), generate)))


def _packer(kernel: Kernel) -> Native:
    """An intrinsic that writes a launch's words on the stack, and returns their address."""
    record = _record(kernel.parameters)

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once_value(builder, values[0]), _WORD)

    return Native(intrinsic(lambda _, values: (types.int64(record), generate)))


def _push_without_branch(wanted: bool, queue: Int32s, lengths: Int64s, which: int, value: int) -> None:
    length = lengths[which]
    queue[length] = int32(value)
    lengths[which] = length + wanted


def _read_length(board: Int64s, lengths: Int64s, which: int, bound: int) -> int:
    return lengths[which]


_ALONE = {language.prefetch: Native(_prefetch), language.push_if: _push_without_branch}
_AMONG_THREADS = {
    language.prefetch: Native(_prefetch),
    language.atomic_add: _atomic("add"),
    language.atomic_max: _atomic("max"),
    language.atomic_swap_if: Native(_atomic_swap_if),
    crew.atomic_load: Native(_atomic_load),
    crew.atomic_store: _atomic("xchg"),
    crew.call_entry: Native(_call_entry),
    crew.call_void: Native(_call_void),
    queue_length: _read_length,
    Kernel: crew.launch,
    Kernel.marshal: _packer,
}


@cache
def _translator(alone: bool) -> Translator:
    inline = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
    return Translator(_ALONE if alone else _AMONG_THREADS, inline)


# Templates of the entry points. `unpack`, `body` and the starred names are filled in for each program.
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
        body(item, _advance(keys, own), _advance(sums, own), _advance(slots, own), capacity, *arguments)
    return 0


def _routine_entry(words: int, start: int, stop: int, worker: int) -> int:
    (*arguments,) = unpack(words)
    return body(*arguments)


def _entry_point(program: Program) -> Callable[..., int]:
    parameters = program.parameters
    if isinstance(program, Routine):
        word = np.dtype(np.int64)
        board = Parameter(next(iter(program.function.__annotations__)), word, True)
        parameters = [board, *(Parameter(kernel.name, word, False) for kernel in program.kernels), *parameters]
        names = [parameter.name for parameter in parameters]
        translator, template = _translator(False), _routine_entry
        translated = translator.translate(program.function, signature=names)
    else:
        assert isinstance(program, Kernel)
        names = [parameter.name for parameter in parameters[4 if program.has_table else 0 :]]
        translator = _translator(program.contended)
        template = _table_kernel_entry if program.has_table else _kernel_entry
        translated = translator.translate(program.function)
    blanks = {"unpack": _unpacker(parameters), "body": Native(translator.wrap(translated))}
    return translator.translate(template, starred={"arguments": names}, names=blanks)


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
            raise TypeError(f"{program.name} may raise or allocate (it needs {function.name}), which kernels cannot")
    return machine.emit_object(module)
