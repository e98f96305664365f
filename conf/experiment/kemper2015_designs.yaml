# @package _global_
# Kemper's comparison: three designs on three front ends, for 10 epochs each
defaults:
  - override /model: phone_cnn
  - override /callbacks: none

trainer:
  max_epochs: 10

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model/design: frequency,time,both
      features: stft,mel,gammatone
