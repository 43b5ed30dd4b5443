"""Labels for the nodes that lack one."""

__all__: list[str] = []
