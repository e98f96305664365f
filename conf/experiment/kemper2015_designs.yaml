# @package _global_
# Kemper's comparison: three designs on three front ends, for 10 epochs each
defaults:
  - override /model: phone_cnn
  - override /callbacks: none

# All have two convolutions and two dense layers, as in the thesis's comparison, and one width.
model:
  channels: [8, 16]
  dense: [1000, 1000]
features:
  level: absolute
trainer:
  max_epochs: 10

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model/design: frequency,time,both
      features: stft,mel,gammatone
