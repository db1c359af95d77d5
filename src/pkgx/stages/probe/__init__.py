"""probe: the conditions in which each chain is asked, and their passages."""
