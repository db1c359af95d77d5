"""make-ekds: write an external knowledge distractor of each kind against each hop."""
