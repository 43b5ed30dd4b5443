"""Seeded test graphs. They are made on the CPU."""

from gpugraph.generators.cliques import ring_of_cliques
from gpugraph.generators.lfr import lfr
from gpugraph.generators.result import Generated
from gpugraph.generators.rmat import rmat

__all__ = ["Generated", "lfr", "ring_of_cliques", "rmat"]
