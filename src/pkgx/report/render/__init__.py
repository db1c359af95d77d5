"""Sections, tables and charts as HTML, text, LaTeX and figures."""
