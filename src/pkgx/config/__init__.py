"""A run's settings: what they are, and how they are read."""
