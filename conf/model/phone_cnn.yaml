# @package _global_
# Kemper's (2015) phone convnet
defaults:
  - /model/design: frequency
  - _self_
  - override /callbacks: deconvnet

model:
  _target_: phonecnn.models.phone_cnn.model.PhoneCNN
  dropout: 0.9 # the share dropped
  lr: 0.01
  eps: 1.0e-8
  weight_decay: 5.0e-4
  fast: true # false: plain PyTorch, with the same result but for rounding
  cuda_graph: false # replay each step as a CUDA graph. See docs/performance.md

results:
  scores:
    draw_per_class: null
  generation: null
