# @package model
# Convolution over time alone. The thesis gives its depth but not its sizes, so these are ours.
channels: [32, 64]
kernels: [[null, 3], [1, 3]]
pool: [1, 2]
pool_stride: [1, 2]
dense: [1000, 1000]
