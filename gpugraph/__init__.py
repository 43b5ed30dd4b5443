"""Fast, repeatable graph analytics on NVIDIA GPUs and CPUs."""

import lazy_loader

__version__ = "0.2.2"
# The names are listed in __init__.pyi. Each loads on first use, so that start-up does not grow with them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
