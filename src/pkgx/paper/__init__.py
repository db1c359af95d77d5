"""What is particular to "Merge Conflicts!": its contrasts, findings, tables and figures."""
