"""The six stages. Each knows what it depends on, what it may cost, and how it runs."""
