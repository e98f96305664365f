"""The words, tables and figures of this analysis."""
