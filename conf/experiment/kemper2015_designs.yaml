# @package _global_
# Kemper's 10-epoch comparison: add model/design=frequency,time,both features=stft,mel,gammatone -m
defaults:
  - override /model: phone_cnn
  - override /callbacks: none

trainer:
  max_epochs: 10
