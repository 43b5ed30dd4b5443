"""The kernels that a GPU runs."""

import gpugraph  # noqa: F401
from gpugraph.backend.kernel import KERNELS

#: Generators run on the CPU alone.
DEVICE_KERNELS = [k for k in KERNELS if k.symbol.startswith("gpugraph.") and ".generators." not in k.symbol]
LAUNCHERS = [(kernel, hubs) for kernel in DEVICE_KERNELS for hubs in {False, kernel.has_table}]
