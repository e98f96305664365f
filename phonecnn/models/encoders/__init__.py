"""Any model as a map from phones to a vector in each of its layers."""
