"""The experiment itself. Records go in and records come out; no stage touches a path."""
