"""The keyword CNN of ten Bosch & Boves (2018)."""
