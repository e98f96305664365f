"""A residual classifier of phones in their context."""
