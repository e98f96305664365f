# @package _global_
# The model's own optimiser.
optimizer: null
