# @package _global_
# Ten Bosch & Boves, section 3.2: the KL between phones in 16 sparse autoencoders, as they train
defaults:
  - override /model: sparse_ae

features:
  level: absolute
model:
  members: 16
