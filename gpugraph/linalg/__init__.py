"""Linear algebra on Laplacians: eigenpairs, linear systems, and k-means on what they give."""

from gpugraph.linalg.eigenpairs import Eigenpairs, laplacian_eigenpairs
from gpugraph.linalg.solver import LaplacianSolver

__all__ = ["Eigenpairs", "LaplacianSolver", "laplacian_eigenpairs"]
