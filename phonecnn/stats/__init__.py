"""Intervals, tests, probes and mixtures: arrays in, numbers out."""
