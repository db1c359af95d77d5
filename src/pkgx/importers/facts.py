"""The former name of `pkgx.importers.table`."""

from pkgx.importers.table import FactsTable, load_facts, summary_of

__all__ = ["FactsTable", "load_facts", "summary_of"]
