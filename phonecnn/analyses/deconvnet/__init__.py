"""What each filter of a convnet detects (Kemper 2015)."""
