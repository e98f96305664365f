"""Maps between the bottlenecks of independent runs (ten Bosch & Boves 2018, 3.3)."""
