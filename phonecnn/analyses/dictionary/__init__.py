"""Sparse dictionaries of a layer's frames, and what their features stand for."""
