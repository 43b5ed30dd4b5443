"""An order of the nodes in which products with the Laplacian run faster."""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.graph.compress import stable_order
from gpugraph.graph.csr import Csr

#: The rows of so many nodes, as a power of two, stay in a core's cache.
BLOCK_BITS = 11
DEGREE_BITS = 8
#: Up to so many blocks fit the shared cache, so they keep the order that they came in.
CACHED_BLOCKS = 16


def local_order(backend: Backend, csr: Csr, smooth: Array) -> Array:
    """Nodes on which `smooth` vectors agree in sign come together, and so do most neighbours.

    Within a block they go by degree: a CPU then foresees where a row ends, and a GPU's threads end together.
    """
    xp, n = backend.xp, csr.n_rows
    cells, blocks = xp.zeros(n, np.int64), n >> BLOCK_BITS
    for column in range(min(blocks.bit_length(), smooth.shape[1]) if blocks > CACHED_BLOCKS else 0):
        cells = 2 * cells + (smooth[:, column] > 0)
    order = stable_order(xp, cells)
    degrees = xp.minimum(xp.diff(csr.indptr)[order], 2**DEGREE_BITS - 1)
    return order[stable_order(xp, (xp.arange(n) >> BLOCK_BITS << DEGREE_BITS) + degrees)]
