"""The operations that Numba lacks, as LLVM instructions. Arrays are bare pointers."""

from collections.abc import Mapping, Sequence
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gpugraph.backend.cpu.vectors import PanelPointer
from gpugraph.backend.kernel import Program, Variant, flatten, is_bundle

_WORD = ir.IntType(64)


def _element(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> list[Any]:
    """For a call `f(array, index, operands...)`: the element's address, then the operands in its type."""
    array, index, *operands = signature.args
    row = context.cast(builder, values[1], index, types.int64)
    address = builder.gep(values[0], [builder.mul(row, _WORD(getattr(array, "columns", 1)))])
    pairs = zip(values[2:], operands, strict=True)
    return [address, *(context.cast(builder, value, kind, array.dtype) for value, kind in pairs)]


def atomic(operation: str) -> Any:
    def typer(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.atomic_rmw(operation, *_element(context, builder, signature, values), "acq_rel")

        return array.dtype(array, index, value), generate

    return intrinsic(typer)


@intrinsic
def atomic_swap_if(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        outcome = builder.cmpxchg(*_element(context, builder, signature, values), "acq_rel", "acquire")
        return builder.extract_value(outcome, 0)

    return array.dtype(array, index, expected, value), generate


@intrinsic
def atomic_load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(*_element(context, builder, signature, values), "acquire", 8)

    return array.dtype(array, index), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(*_element(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_close, data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [address, read, keep_close, data])

    return types.void(array, index), generate


@intrinsic
def pick(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        selection = builder.select(*values)
        selection.set_metadata("unpredictable", builder.module.add_metadata([]))
        return selection

    return types.int64(types.boolean, types.int64, types.int64), generate


@intrinsic
def advance(_: Any, array: Any, index: Any) -> Any:
    return array(array, index), lambda *call: _element(*call)[0]


def _call_address(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    kind = ir.FunctionType(_WORD, [_WORD] * (len(values) - 1))
    return builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])


@intrinsic
def call_entry(_: Any, address: Any, words: Any, start: Any, stop: Any, worker: Any) -> Any:
    return types.int64(*[types.int64] * 5), _call_address


@intrinsic
def call_void(_: Any, address: Any) -> Any:
    return types.int64(types.int64), _call_address


@intrinsic
def pointer(_: Any, address: Any, dtype: Any) -> Any:
    """An address as an array."""
    array = types.CPointer(dtype.instance_type)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(array))

    return array(types.int64, dtype), generate


@intrinsic
def item_size(_: Any, dtype: Any) -> Any:
    return types.int64(dtype), lambda *_: _WORD(dtype.instance_type.bitwidth // 8)


@intrinsic
def on_stack(_: Any, values: Any) -> Any:
    """The address of a copy of a tuple, which lasts as long as the calling function."""
    return types.int64(values), _store_on_stack


def _store_on_stack(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.ptrtoint(cgutils.alloca_once_value(builder, values[0]), _WORD)


def _types(annotations: Mapping[str, Any], nested: bool, variant: Variant | None = None) -> list[Any]:
    kinds = []
    for name, annotation in annotations.items():
        if nested and is_bundle(annotation):
            kinds.append(types.BaseTuple.from_types(_types(annotation.__annotations__, True), annotation))
            continue
        for parameter in flatten({name: annotation}, variant):
            kind = numba.from_dtype(parameter.dtype)
            if parameter.is_array:
                kind = PanelPointer(kind, parameter.columns) if parameter.columns else types.CPointer(kind)
            kinds.append(kind)
    return kinds


def unpacker(program: Program, nested: bool) -> Any:
    """Reads a launch's words as a tuple: flat, or with its bundles, which lie the same in memory."""
    record = types.Tuple(_types(program.annotations, nested, program.variant))

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], context.get_value_type(record).as_pointer()))

    return intrinsic(lambda _, words: (record(types.int64), generate))


def packer(program: Program, leading: int) -> Any:
    """`on_stack` for a launch's flat arguments, after some `leading` words. It checks their types."""
    record = types.Tuple([types.int64] * leading + _types(program.annotations, False))
    return intrinsic(lambda _, values: (types.int64(record), _store_on_stack))


def address_of(program: Program) -> Any:
    """Reads the program's address from the cell that the loader links under its symbol."""
    llvm.add_symbol(program.symbol, 1)  # Numba links its own copy too, which is never run

    def generate(_context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        cell = builder.module.globals.get(program.symbol) or ir.GlobalVariable(
            builder.module, _WORD, program.symbol
        )
        return builder.load(cell)

    return intrinsic(lambda _: (types.int64(), generate))
