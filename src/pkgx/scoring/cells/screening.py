"""Which chains a model gets right in a draw of their own, apart from every scored round."""

from dataclasses import replace

from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.stats.unsure import EVERY_CHAIN, Kept


def passes_screening(everything: Selection) -> Kept | None:
    """The chains for which every hop of every such draw conforms. None if there was no draw."""
    if not (screening := everything.where(control="screening")):
        return None
    sums = screening.sums(Series("strict_consistency"))
    span = sums.span.pooled()
    return Kept.of(sums.means == 1, span.low[:, 0] == 1, span.high[:, 0] == 1)


def on_known_chains(everything: Selection) -> Selection:
    """A model cannot lose what it never knew, so a run with such a draw leads with these."""
    return replace(everything, chains=passes_screening(everything) or EVERY_CHAIN)
