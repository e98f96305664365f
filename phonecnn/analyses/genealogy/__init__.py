"""How first-layer filters split as a network widens (ten Bosch & Boves 2018, 3.1)."""
