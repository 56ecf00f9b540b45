"""Lengths and areas in words."""

import math
from collections.abc import Callable
from typing import Literal

Units = Literal["metric", "imperial"]
UNITS: tuple[Units, ...] = ("metric", "imperial")

FOOT = 0.3048

_Rounding = Callable[[float], int]


def length_in(units: Units, metres: float, rounded: _Rounding = round) -> str:
    """To the centimetre, or the inch."""
    if units == "metric":
        return f"{rounded(round(100 * metres, 6)) / 100:.2f} m"
    feet, inches = divmod(rounded(round(12 * metres / FOOT, 6)), 12)
    return f"{feet}' {inches}\""


def area_in(units: Units, square_metres: float, rounded: _Rounding = round) -> str:
    if units == "metric":
        return f"{rounded(10 * square_metres) / 10:.1f} m²"
    return f"{rounded(square_metres / FOOT**2)} sq ft"


def with_interval(words: Callable[[float, _Rounding], str], estimate: float, low: float, high: float) -> str:
    """The ends are rounded outward. A `high` of NaN leaves it open."""
    if math.isnan(high):
        return f"at least {words(low, math.floor)}"
    interval = "" if low == high else f" ({words(low, math.floor).removesuffix(' m')} to {words(high, math.ceil)})"
    return words(estimate, round) + interval
