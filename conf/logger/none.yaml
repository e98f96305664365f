# No W&B.
