"""Runs side by side: for the terminal, as a page with its files, and for scripts."""
