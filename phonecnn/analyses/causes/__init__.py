"""Which layers and units a model needs."""
