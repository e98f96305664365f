"""Whether a model follows when one phone is pushed towards another."""
