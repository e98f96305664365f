# No analyses.
