"""The errors and warnings that gpugraph raises."""


class InputError(ValueError):
    """The data or an option cannot be used as given."""


class BackendError(ValueError):
    """The backend asked for is unknown or does not work on this machine."""


class TooLargeError(ValueError):
    """The job does not fit in memory."""


class ConvergenceError(ValueError):
    """A solver could not reach its tolerance."""


class ConvergenceWarning(UserWarning):
    """A heuristic was still gaining when it reached its cap."""
