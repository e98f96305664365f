# @package model
# The thesis's final network. Sizes are [frequency, time], and null spans the whole axis.
channels: [8, 16, 32]
kernels: [[8, null], [6, 1], [4, 1]]
pool: [5, 1]
pool_stride: [2, 1]
dense: [1000, 1000, 1000]
