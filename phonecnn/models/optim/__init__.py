"""Optimisers that torch lacks, and steps replayed as CUDA graphs."""
