# @package _global_
# A temporal residual network on keyword clips
defaults:
  - classifier
  - _self_
  - override /data: clips
  - override /optimizer: adamw
  - override /scheduler: one_cycle

model:
  network:
    _target_: my_nets.TemporalResNet
    width: 24
  label_smoothing: 0.1
  warp: 0.1
  stretch: 0.15
  colour: 0.15
  band_mask: 0.125
  time_mask: 0.15

data:
  batch_size: 64

optimizer:
  lr: 1.0e-2
  weight_decay: 0.1

trainer:
  max_epochs: 80
