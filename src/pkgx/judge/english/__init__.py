"""The rules that read English replies."""
