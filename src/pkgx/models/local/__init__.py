"""Models that run in this process, on transformers. Importing this package loads no torch.

`backend.py` opens a `model.py`, whose `checkpoint/` finds and loads the weights. `chat/` turns each
call into tokens. `engine/` runs all open calls together, step after step, until each has ended.
"""
