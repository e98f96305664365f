"""How far apart one layer holds the phones (ten Bosch & Boves 2018, 3.2)."""
