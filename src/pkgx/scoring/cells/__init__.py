"""From rounds to cells: the tally, and each kind of cell that is taken from it."""
