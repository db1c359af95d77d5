"""The report's sections, one for each of a reader's questions. `order.py` lists them."""
