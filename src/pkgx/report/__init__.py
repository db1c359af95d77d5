"""A page of a run's scores, with its tables and figures as files. It computes no statistics."""
