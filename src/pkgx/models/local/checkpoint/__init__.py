"""A checkpoint's files: finding, identifying and loading them."""
