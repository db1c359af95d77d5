"""Runs side by side, and the gates of `--fail-if`. Start with `comparison`."""
