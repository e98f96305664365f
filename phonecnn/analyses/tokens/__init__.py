"""Tokens and activations as files, for users' own statistics."""
