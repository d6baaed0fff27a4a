"""Many shuffles of one list against another, at a cost that does not grow with their length.

Each rotation of a shuffled list is a shuffle too, and one Fourier transform gives the sum of products for all
of a list's rotations. So a few random orders are drawn, and each is rotated. A test on them stays exact: the
first order holds the real pairing, and by chance alone that is as likely to be the most extreme as any other
rotation of any order.
"""

import math

import numpy as np
from numpy.typing import NDArray

_SEED = 0  # a constant, so that the same lists always give the same totals


class Shuffles:
    """At least `count` pairings of these values with the items of another list. One is the real pairing."""

    def __init__(self, values: NDArray[np.float64], count: int) -> None:
        # The few items past this many stay where their order put them.
        self._rotated = _length_for_fast_transform(len(values))
        # NumPy promises that this generator, unlike its newer ones, gives the same numbers in every version.
        luck = np.random.RandomState(_SEED)
        orders = luck.random_sample((math.ceil(count / self._rotated), len(values))).argsort(axis=1)
        self._first_order = orders[0]
        self._spectra = np.fft.rfft(values[orders[:, : self._rotated]])
        self._unrotated = values[orders[:, self._rotated :]]

    def totals(self, others: NDArray[np.float64]) -> NDArray[np.float64]:
        """The sum of the products of the pairs, for each pairing."""
        rotated, unrotated = np.split(others[self._first_order], [self._rotated])
        by_rotation = np.fft.irfft(self._spectra * np.fft.rfft(rotated).conj(), n=self._rotated)
        totals: NDArray[np.float64] = by_rotation + (self._unrotated * unrotated).sum(axis=1, keepdims=True)
        return totals.ravel()


def _length_for_fast_transform(most: int) -> int:
    """The largest length up to `most` that has only small prime factors. Others take several times longer."""
    for length in range(most, 1, -1):
        rest = length
        for factor in (2, 3, 5, 7, 11):
            while rest % factor == 0:
                rest //= factor
        if rest == 1:
            return length
    return 1
