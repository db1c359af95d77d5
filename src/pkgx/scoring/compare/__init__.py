"""Several runs side by side, and gates on their differences."""
