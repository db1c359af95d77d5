"""The reader's questions. Each file makes a section, which opens with its answer."""
