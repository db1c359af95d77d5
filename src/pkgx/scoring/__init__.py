"""From rounds to cells. An imported run and one of our own are scored alike."""
