"""The two small models of `judge: reader`."""
