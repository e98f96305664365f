"""A sparse dictionary of one layer's frames."""
