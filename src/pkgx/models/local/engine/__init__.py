"""Running a network on many calls at once."""
