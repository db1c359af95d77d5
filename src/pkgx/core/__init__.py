"""Records, ids, errors and files. Every other package builds on this one."""
