"""`stub`: a pretend model for smoke runs and planted effects. It is never a result."""
