"""Models: the two calls that a stage makes, the cache, and the backends that answer them."""
