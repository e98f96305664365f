"""The phone convnet of Kemper (2015)."""
