"""Where a model puts the boundary between two sounds."""
