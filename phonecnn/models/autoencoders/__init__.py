"""The two autoencoders of ten Bosch & Boves (2018)."""
