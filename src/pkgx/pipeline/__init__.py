"""The stages as a make-like pipeline over a run folder. Start reading at `run.py`."""
