"""Community detection."""

from gpugraph.community.ecg import EcgPartition, ecg
from gpugraph.community.leiden import leiden
from gpugraph.community.louvain import louvain
from gpugraph.community.partition import Partition

__all__ = ["EcgPartition", "Partition", "ecg", "leiden", "louvain"]
