"""Whether a model uses what its layers hold, by erasing it."""
