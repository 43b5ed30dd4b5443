"""Panels on a GPU: the launch has an item for each row and column, so neighbouring threads read together."""

import ast
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gpugraph.backend import language
from gpugraph.backend.kernel import Function, Variant, is_panel
from gpugraph.backend.translate import Native, Rewriter, Translator


class ColumnTranslator(Translator):
    """In `outermost`, each panel is moved to the item's column. Everywhere, its indices step over rows."""

    def __init__(
        self,
        meanings: Mapping[Function, Any],
        wrap: Callable[[Function], Any],
        variant: Variant,
        outermost: Function,
    ) -> None:
        casts = {language.real: Native(variant.precision.type), language.widen: Native(np.float64)}
        super().__init__({**meanings, **casts}, wrap)
        self.columns = variant.columns
        self.outermost = outermost

    def rewriter(self, scope: dict[str, Any], *context: Any) -> Rewriter:
        return super().rewriter({**scope, "int64": np.int64}, *context)

    def parse(self, function: Function) -> ast.FunctionDef:
        definition = super().parse(function)
        panels = [name for name, annotation in function.__annotations__.items() if is_panel(annotation)]
        for node in list(ast.walk(definition)):
            if isinstance(node, ast.Subscript) and getattr(node.value, "id", None) in panels:
                node.slice = ast.BinOp(
                    ast.Call(ast.Name("int64"), [node.slice], []), ast.Mult(), ast.Constant(self.columns)
                )
        if function is self.outermost:
            item = definition.args.args[0].arg
            moves = [f"{panel} = {panel} + {item} % {self.columns}" for panel in panels]
            definition.body[:0] = ast.parse("\n".join([*moves, f"{item} = {item} // {self.columns}"])).body
        return definition
