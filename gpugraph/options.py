"""Checks of the options that several functions share."""

import math
import numbers
import random
from typing import Any

from gpugraph.errors import InputError


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, numbers.Integral)):
        raise TypeError(f"{name} must be a whole number; got {value!r}")
    return int(_within(name, value, least, most))


def real_number(name: str, value: Any, least: float, most: float = math.inf) -> float:
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise TypeError(f"{name} must be a number; got {value!r}")
    return float(_within(name, value, least, most))


def one_of(name: str, value: Any, allowed: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}")
    return value


def _within(name: str, value: Any, least: float, most: float) -> Any:
    if not least <= value <= most or value == math.inf:
        allowed = f"finite and at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be {allowed}; got {value!r}")
    return value


class Salts:
    """The salts of one run's hashes, drawn in turn from its seed."""

    def __init__(self, seed: Any) -> None:
        self._source = random.Random(whole_number("seed", seed, 0))

    def draw(self) -> int:
        return self._source.getrandbits(62)
