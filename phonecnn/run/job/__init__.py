"""One run folder, from its config to its report."""
