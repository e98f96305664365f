# @package model
# Convolution over frequency and time. The thesis gives no sizes, so these are ours.
channels: [8, 16]
kernels: [[8, 3], [6, 3]]
pool: [5, 2]
pool_stride: [3, 2]
dense: [1000, 1000]
