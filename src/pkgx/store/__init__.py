"""The run folder: its JSONL artifacts, its manifest and its lock, and safe writing."""
