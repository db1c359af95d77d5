"""Which rounds each cell of scores.jsonl is of. Start with `tally`, and then `grid`."""
