"""Which sounds each unit prefers."""
