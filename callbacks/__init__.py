"""Lightning callbacks: when an analysis runs and what it is given."""
