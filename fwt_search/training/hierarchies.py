"""Mixture hierarchies, section 4 of the Feature-Word-Topic paper: a mixture for each photo, and from those each word's.

Both levels are one EM. A patch and a photo's component alike are a row of expected `moments`, and the expected log
density of such a row is the logarithm of the paper's G(μ, μ′, Σ′) · exp(−½ trace(Σ′⁻¹ Σ)).
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import normalized
from fwt_search.features.interface import Floats
from fwt_search.models.mixtures import coefficients, moments
from fwt_search.training.examples import Examples
from fwt_search.training.options import TrainingOptions

PHOTO_ROUNDS = 10
WORD_ROUNDS = 15
_PHOTO_SMOOTHING = 3e-4
_LEAST_LOG = -40.0
"""Responsibilities stay above e to this power, so that no component is ever empty and no product denormal."""


class Mixture(NamedTuple):
    weights: Floats
    """(components,)"""
    means: Floats
    variances: Floats
    """(components, dimensions)"""


def em_step(rows: Floats, masses: Floats, mixture: Mixture, smoothing: float) -> Mixture:
    """Rows of moments (n, 2 · dimensions + 1), each with a mass. `smoothing` is added to every variance."""
    logs = coefficients(*mixture) @ rows.T
    responsibilities = normalized(np.exp(np.maximum(logs - logs.max(axis=0), _LEAST_LOG)), axis=0)
    return _from_sums((responsibilities * masses) @ rows, smoothing)


def fit_mixture(
    rows: Floats, masses: Floats, components: int, smoothing: float, rounds: int, random: np.random.Generator
) -> Mixture:
    """Components start at rows drawn by mass. If there are too few rows, some components are equal."""
    drawn = np.resize(np.argsort(random.exponential(size=len(rows)) / masses), components)
    overall = _from_sums((masses @ rows)[None], smoothing)
    means = rows[drawn, : rows.shape[1] // 2]
    mixture = Mixture(np.full(components, 1 / components, np.float32), means, overall.variances.repeat(components, 0))
    for _ in range(rounds):
        mixture = em_step(rows, masses, mixture, smoothing)
    return mixture


def _from_sums(sums: Floats, smoothing: float) -> Mixture:
    means, squares = np.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
    return Mixture(normalized(sums[:, -1]), means, np.maximum(squares - means**2, 0) + smoothing)


@dataclass(frozen=True)
class PhotoMixtures:
    """The first stage, over standardised vectors. It is all that the second needs of the photos."""

    mixtures: Sequence[Mixture]

    @classmethod
    def fit(
        cls, examples: Examples, centre: Floats, spread: Floats, components: int, common: TrainingOptions
    ) -> "PhotoMixtures":
        def fit_photo(photo: int) -> Mixture:
            rows = moments((examples.bag(photo).vectors - centre) / spread)
            masses, count = np.ones(len(rows), np.float32), min(components, len(rows))
            random = np.random.default_rng(common.seed)
            mixture = fit_mixture(rows, masses, count, _PHOTO_SMOOTHING, PHOTO_ROUNDS, random)
            return Mixture(mixture.weights, mixture.means.copy(), mixture.variances - _PHOTO_SMOOTHING)

        return cls(list(common.map("Fitting a mixture to each photo", fit_photo, range(len(examples)))))

    def fit_words(
        self,
        words: Sequence[str],
        labels: NDArray[np.bool_],
        columns: NDArray[np.int64],
        components: int,
        smoothing: float,
        common: TrainingOptions,
    ) -> Mixture:
        """The second stage, stacked over words. A word's mixture depends on its own photos alone."""

        def fit_word(word: int) -> Mixture:
            photos = [self.mixtures[photo] for photo in np.flatnonzero(labels[:, word]).tolist()]
            masses, means, variances = map(np.concatenate, zip(*photos, strict=True))
            rows = moments(means[:, columns])
            rows[:, len(columns) : -1] += variances[:, columns]
            random = np.random.default_rng([common.seed, zlib.crc32(ascii(words[word]).encode())])
            # The floor keeps a component that lost all its patches from underflowing.
            return fit_mixture(rows, np.maximum(masses, 1e-6), components, smoothing, WORD_ROUNDS, random)

        mixtures = common.map("Fitting a mixture to each word", fit_word, range(len(words)))
        return Mixture(*map(np.stack, zip(*mixtures, strict=True)))
