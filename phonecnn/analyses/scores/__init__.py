"""A classifier's accuracy on held-out speakers."""
