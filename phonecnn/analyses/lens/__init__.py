"""What a model would write from each of its layers."""
