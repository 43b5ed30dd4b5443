"""Panels for Numba: a row is one LLVM vector, so sums over rows stay in registers."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model


class _Columns(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, columns: int) -> None:
        self.dtype, self.columns = dtype, columns
        super().__init__(f"{type(self).__name__}({dtype}, {columns})")


class Row(_Columns):
    """A row of a panel."""


class PanelPointer(_Columns):
    """A panel."""


def _vector(kind: _Columns) -> Any:
    return ir.VectorType(ir.FloatType() if kind.dtype == types.float32 else ir.DoubleType(), kind.columns)


register_model(Row)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector(kind)))
register_model(PanelPointer)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _vector(kind).element.as_pointer())
)


def _as_row(context: Any, builder: Any, value: Any, kind: Any, wanted: _Columns) -> Any:
    vector = _vector(wanted)
    if not isinstance(kind, Row):
        number = context.cast(builder, value, kind, wanted.dtype)
        first = builder.insert_element(vector(ir.Undefined), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, wanted.columns)(None))
    if kind.dtype == wanted.dtype:
        return value
    return (builder.fpext if kind.dtype < wanted.dtype else builder.fptrunc)(value, vector)


def cast_to(dtype: Any, columns: int) -> Any:
    row = Row(dtype, columns)

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _as_row(context, builder, values[0], call.args[0], row)

    return intrinsic(lambda _, value: (row(value), generate))


def _define(function: Any, result_of: Any, generate: Any, *overloads: tuple[Any, ...]) -> None:
    """Teach Numba an operator. `result_of` gives None for operands that are not ours."""

    def generic(_template: Any, operands: Any, _keywords: Any) -> Any:
        return (result := result_of(*operands)) and signature(result, *operands)

    infer_global(function)(type("Template", (AbstractTemplate,), {"generic": generic}))
    for kinds in overloads:
        lower_builtin(function, *kinds)(generate)


def _widest_row(*operands: Any) -> Row | None:
    return max((kind for kind in operands if isinstance(kind, Row)), key=lambda row: row.dtype, default=None)


def _arithmetic(instruction: str) -> Any:
    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pairs = zip(values, call.args, strict=True)
        rows = [_as_row(context, builder, value, kind, call.return_type) for value, kind in pairs]
        if instruction == "max":
            return builder.select(builder.fcmp_ordered(">", *rows), *rows)
        return getattr(builder, instruction)(*rows, flags=("contract",))

    return generate


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, "i" + _name)):
        _overloads = (Row, Row), (Row, types.Number), (types.Number, Row)
        _define(_function, _widest_row, _arithmetic(_instruction), *_overloads)
_define(operator.neg, _widest_row, _arithmetic("fneg"), (Row,))
_define(max, _widest_row, _arithmetic("max"), (Row, Row))


def _address(context: Any, builder: Any, call: Any, values: Any) -> Any:
    panel, index = call.args[:2]
    # Counted in elements: LLVM pads a vector to a power of two.
    offset = builder.mul(context.cast(builder, values[1], index, types.int64), ir.IntType(64)(panel.columns))
    return builder.bitcast(builder.gep(values[0], [offset]), _vector(panel).as_pointer())


def _load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, call, values), align=4)


def _store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    row = _as_row(context, builder, values[2], call.args[2], call.args[0])
    builder.store(row, _address(context, builder, call, values), align=4)
    return context.get_dummy_value()


_define(
    operator.getitem,
    lambda panel, _: Row(panel.dtype, panel.columns) if isinstance(panel, PanelPointer) else None,
    _load,
    (PanelPointer, types.Integer),
)
_define(
    operator.setitem,
    lambda panel, *_: types.void if isinstance(panel, PanelPointer) else None,
    _store,
    (PanelPointer, types.Integer, Row),
)
