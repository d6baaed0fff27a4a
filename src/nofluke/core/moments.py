"""A summary of one case's scores that is enough for every statistic on them."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Moments(NamedTuple):
    """The sums that give the mean and variance of one case's values."""

    size: int
    total: float
    squares: float
    missing: int = 0  # trials with no value, which `size` leaves out

    @classmethod
    def of(cls, values: Sequence[float], missing: int = 0) -> "Moments":
        return cls(len(values), math.fsum(values), math.fsum(value * value for value in values), missing)

    def filled(self, value: float) -> "Moments":
        """The moments as they would be if every missing trial had this value."""
        return Moments(
            self.size + self.missing,
            self.total + self.missing * value,
            self.squares + self.missing * value**2,
        )

    @property
    def mean(self) -> float:
        return self.total / self.size

    @property
    def variance(self) -> float:
        if self.size <= 1:
            return 0.0
        # Rounding can leave the difference just under zero when all the values are equal.
        return max(0.0, self.squares - self.total * self.mean) / (self.size - 1)
