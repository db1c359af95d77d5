"""Which chains a model gets right in a draw of their own, apart from every scored round."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pkgx.scoring.tally import Selection, Series


def passes_screening(everything: Selection) -> NDArray[np.bool_] | None:
    """For each chain, whether every hop of every such draw conforms. None if there was none."""
    if not (screening := everything.where(control="screening")):
        return None
    passed: NDArray[np.bool_] = screening.sums(Series("strict_consistency")).means == 1
    return passed


def on_known_chains(everything: Selection) -> Selection:
    """A model cannot lose what it never knew, so a run with such a draw leads with these."""
    passed = passes_screening(everything)
    return everything if passed is None else replace(everything, chains=passed.astype(float))
