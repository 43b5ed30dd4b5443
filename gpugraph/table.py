"""What every result with a row for each node offers."""

from abc import ABC, abstractmethod
from typing import Any


class Tabular(ABC):
    @abstractmethod
    def columns(self) -> dict[str, Any]:
        """The result as a table with a row for each node, in NumPy arrays."""

    def to_frame(self) -> Any:
        """`columns` as a pandas data frame."""
        import pandas

        return pandas.DataFrame(self.columns())
