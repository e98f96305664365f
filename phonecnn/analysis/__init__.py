"""Pure functions from layers and tensors to small typed results."""
