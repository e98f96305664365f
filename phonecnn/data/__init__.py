"""Data modules, and the batches that they draw."""
