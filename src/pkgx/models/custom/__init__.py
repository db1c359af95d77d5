"""Models that are a user's own Python: a function, a network in memory, or a `Model`."""
