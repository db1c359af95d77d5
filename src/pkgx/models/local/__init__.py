"""Models that run in this process, on transformers. Importing this package loads no torch.

model -> worker -> packed or plain -> jobs: a call becomes a job, and a thread hands the open jobs
to an engine, step after step, until each has its last token. `engines.py` chooses the engine, and
docs/performance.md maps the fast one's files.
"""
