"""Estimates, standard errors and intervals. Nothing here knows of factors or cells."""
