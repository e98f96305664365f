"""Phone sets, their folds and their phonetic classes."""
