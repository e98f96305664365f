"""A package for each analysis: its class in `analysis`, its mathematics, and its `report`."""
