"""Kernels and routines: what is launched, and the flat signature that its annotations spell."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpugraph.backend.language import PANEL, REAL, Int64s, Table

if TYPE_CHECKING:
    from gpugraph.backend.base import Backend

Function = Callable[..., Any]

#: Every kernel defined so far, for the checks that compile them all.
KERNELS: list["Kernel | PanelKernel"] = []


class Parameter(NamedTuple):
    """One machine word of a signature."""

    path: str  # `count`, or `level.indptr` for a field of a bundle
    dtype: np.dtype[Any]
    is_array: bool
    columns: int = 0  # of a panel

    @property
    def name(self) -> str:
        return self.path.replace(".", "_")


class Variant(NamedTuple):
    """What a panel kernel is compiled for."""

    precision: np.dtype[Any]
    columns: int


class QueueLength(NamedTuple):
    """A count that is still on the device: `lengths[which]`, known to be at most `bound`."""

    lengths: Int64s
    which: int
    bound: int


def blank() -> Function:
    """A function that has no meaning until a compiler gives it one."""
    return lambda *arguments: None


def is_bundle(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, tuple)


def is_panel(annotation: Any) -> bool:
    return getattr(annotation, "__metadata__", ())[1:] == (PANEL,)


def flatten(
    annotations: Mapping[str, Any], variant: Variant | None = None, prefix: str = ""
) -> Iterator[Parameter]:
    """The words that these parameters take up, with bundles (named tuples) spelled out."""
    for name, annotation in annotations.items():
        if is_bundle(annotation):
            yield from flatten(annotation.__annotations__, variant, f"{prefix}{name}.")
        elif hasattr(annotation, "__metadata__"):
            dtype = annotation.__metadata__[0]
            dtype = variant.precision if variant and dtype is REAL else dtype
            yield Parameter(
                prefix + name, dtype, True, variant.columns if variant and is_panel(annotation) else 0
            )
        else:
            yield Parameter(prefix + name, np.dtype(float if annotation is float else np.int64), False)


class Program:
    """A function of the kernel language whose first parameter is supplied by the backend."""

    def __init__(self, function: Function, variant: Variant | None = None) -> None:
        self.function = function
        self.variant = variant
        self.name = function.__name__
        self.symbol = f"{function.__module__}.{self.name}"
        self.__doc__ = function.__doc__
        self.annotations = {
            name: annotation
            for name, annotation in list(function.__annotations__.items())[1:]
            if name != "return"
        }

    @cached_property
    def parameters(self) -> list[Parameter]:
        return list(flatten(self.annotations, self.variant))

    def marshal(self, convert: Callable[[Parameter, str], str], template: str, **names: Any) -> Function:
        """Build the function that turns a launch's arguments into words.

        It is generated as one expression because small graphs spend most of their time launching.
        Arrays of another type or layout are refused: compiled code would misread them.
        """
        words, checks = [], []
        for parameter in self.parameters:
            words.append(convert(parameter, parameter.path))
            if parameter.is_array:
                names[f"_{parameter.dtype}"] = parameter.dtype
                path, kind = parameter.path, str(parameter.dtype)
                check = f"{path}.dtype == _{parameter.dtype} and {path}.flags.c_contiguous"
                if parameter.columns:
                    check += f" and {path}.shape[-1] == {parameter.columns}"
                    kind = f"{parameter.columns}-column {kind}"
                checks.append(f"{check} or _refuse('{path}', '{kind}')")

        def refuse(path: str, dtype: str) -> None:
            raise TypeError(f"{self.name} takes a contiguous {dtype} array as {path}")

        result = template.format(", ".join(words))
        source = f"lambda {', '.join(self.annotations)}: ({') and ('.join([*checks, result])})"
        return eval(source, {**names, "_refuse": refuse})


class Kernel(Program):
    """A function of one item, run for every item below a count: `kernel(backend, count, ...)`.

    Items run in any order and at once. A team kernel has a `width`, which says how many entries an
    item has, and thereby how many lanes a GPU gives it.
    """

    def __init__(
        self,
        function: Function,
        width: Function | None = None,
        contended: bool = False,
        variant: Variant | None = None,
    ) -> None:
        super().__init__(function, variant)
        self.width = width
        self.contended = contended
        self.has_table = next(iter(self.annotations.values())) is Table
        if variant is None:
            KERNELS.append(self)

    def __call__(self, backend: "Backend", count: int | QueueLength, *arguments: Any) -> None:
        backend.launch(self, count, arguments)


class PanelKernel(Program):
    """A kernel written for one column of its panels, and run on all of them.

    A panel is an array whose last axis holds the columns. A CPU treats a row as one vector register; a GPU
    gives each column a team. It is compiled for each precision and number of columns that it meets.
    """

    def __init__(self, function: Function, width: Function | None = None) -> None:
        super().__init__(function)
        self.specialised = cache(lambda *variant: Kernel(function, width, variant=Variant(*variant)))
        panel = next(name for name, annotation in self.annotations.items() if is_panel(annotation))
        reals = next((parameter.path for parameter in self.parameters if parameter.dtype is REAL), panel)
        self._variant_of = eval(f"lambda {', '.join(self.annotations)}: ({reals}.dtype, {panel}.shape[-1])")
        KERNELS.append(self)

    def __call__(self, backend: "Backend", count: int, *arguments: Any) -> None:
        backend.launch(self.specialised(*self._variant_of(*arguments)), count, arguments)


class Routine(Program):
    """Code that allocates arrays and launches kernels and routines: `routine(backend, ...)`.

    It returns an integer, and leaves other results in arrays that it was given. It runs as ordinary
    Python, except that a CPU compiles it when `size` of its arguments, a number of entries, is so small
    that the interpreter would cost more than the kernels.
    """

    def __init__(self, function: Function, size: Callable[..., int] = lambda *arguments: 0) -> None:
        super().__init__(function)
        self.size = size

    def __call__(self, backend: "Backend", *arguments: Any) -> int:
        return backend.run(self, arguments)


def kernel(*, width: Function | None = None, contended: bool = False) -> Callable[[Function], Kernel]:
    """Make a kernel of a function whose first parameter is the item.

    `width` takes the item and, by name, any of the kernel's other parameters. `contended` marks a
    kernel that is mostly atomics: a CPU runs it on one thread, with plain stores.
    """
    return lambda function: Kernel(function, width, contended)


def panel_kernel(*, width: Function | None = None) -> Callable[[Function], PanelKernel]:
    """Make a kernel of a function that takes panels."""
    return lambda function: PanelKernel(function, width)


def routine(*, size: Callable[..., int]) -> Callable[[Function], Routine]:
    """Make a routine of a function whose first parameter is `backend`."""
    return lambda function: Routine(function, size)
