"""The design of an experiment, as data: what is asked, what varies, and what is measured."""
