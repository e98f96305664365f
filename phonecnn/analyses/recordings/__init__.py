"""A few recordings, followed through the network."""
