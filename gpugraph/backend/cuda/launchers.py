"""Joins a kernel to the launcher templates, for the CUDA compiler or for an emulator of it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gpugraph.backend.cuda import teams
from gpugraph.backend.cuda.columns import ColumnTranslator
from gpugraph.backend.kernel import Function, Kernel, Parameter, QueueLength, flatten
from gpugraph.backend.language import Table
from gpugraph.backend.translate import Native, Translator

_COUNT = list(flatten({name: QueueLength.__annotations__[name] for name in ("bound", "lengths", "which")}))


class Launcher(NamedTuple):
    """A `__global__` function in plain form."""

    function: Function
    parameters: list[Parameter]


def launcher(
    kernel: Kernel, hubs: bool, hardware: Mapping[Any, Any], wrap: Callable[[Function], Any]
) -> Launcher:
    """The kernel's main launcher or the one for its hubs, given the `hardware` primitives."""
    table = kernel.parameters[: len(Table._fields)] if kernel.has_table else []
    rest = kernel.parameters[len(table) :]
    names = [parameter.name for parameter in rest]
    keys, sums, slots, capacity = [parameter.name for parameter in table] or ["k_", "s_", "", "c_"]

    def for_team(team: Mapping[Any, Any], function: Function, *leading: str) -> Native:
        meanings = {**team, **hardware}
        translator = (
            ColumnTranslator(meanings, wrap, kernel.variant, function)
            if kernel.variant
            else Translator(meanings, wrap)
        )
        signature = [function.__code__.co_varnames[0], *leading, *names]
        # A GPU's table keeps no list of slots.
        return Native(wrap(translator.translate(function, signature=signature, names={slots: 0})))

    kinds = {"by_thread": teams.THREAD_TEAM, "by_warp": teams.WARP_TEAM, "by_block": teams.BLOCK_TEAM}
    blanks: dict[str, Any] = {
        name: for_team(team, kernel.function, keys, sums, capacity) for name, team in kinds.items()
    }
    blanks["TABLE_SLOTS"] = teams.BLOCK * teams.PITCH if kernel.has_table else 0
    template: Function = teams.launch_threads
    if kernel.width:
        blanks["width"] = for_team(teams.THREAD_TEAM, kernel.width)
        template = teams.launch_hubs if hubs else teams.launch_teams
    function = Translator(hardware, wrap).translate(template, arguments=len(rest), names=blanks)
    scratch = [table[0], table[1], table[3]] if hubs else []
    return Launcher(function, [*_COUNT, *scratch, *rest])
