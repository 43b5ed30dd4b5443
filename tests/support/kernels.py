"""The kernels that a GPU runs."""

import importlib
import pkgutil

import numpy as np

import gpugraph
from gpugraph.backend.kernel import KERNELS, PanelKernel

for _module in pkgutil.walk_packages(gpugraph.__path__, "gpugraph."):
    if not _module.name.startswith(("gpugraph.backend.", "gpugraph.__main__")):
        importlib.import_module(_module.name)

#: Generators run on the CPU alone, and so does a module that sets CPU_ONLY.
DEVICE_KERNELS = [
    kernel
    for kernel in KERNELS
    if kernel.symbol.startswith("gpugraph.")
    and ".generators." not in kernel.symbol
    and not kernel.function.__globals__.get("CPU_ONLY")
]


def _signatures(kernel):
    """On a GPU, a panel kernel's number of columns is only a constant in its indices."""
    if not isinstance(kernel, PanelKernel):
        return [kernel]
    variants = [kernel.specialised(np.dtype(precision), 16) for precision in (np.float32, np.float64)]
    return variants[variants[0].parameters == variants[1].parameters :]


LAUNCHERS = [
    (signature, hubs)
    for kernel in DEVICE_KERNELS
    for signature in _signatures(kernel)
    for hubs in sorted({False, signature.has_table})
]


def launchers_in(*modules):
    """What an emulator's `launched` holds once it has run every kernel of these modules or packages."""
    prefixes = tuple(f"gpugraph.{module}." for module in modules)
    return {(kernel.name, hubs) for kernel, hubs in LAUNCHERS if kernel.symbol.startswith(prefixes)}
