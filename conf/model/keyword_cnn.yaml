# @package _global_
# ten Bosch & Boves's (2018) keyword-spotting CNN
defaults:
  - override /data: clips
  - override /features: mel
  - override /callbacks: deconvnet

model:
  _target_: phonecnn.models.keyword_cnn.model.KeywordCNN
  n_h: 8 # filters in each of the two layers
  n_h2: null # those of the second layer alone; null: n_h
  kernels: [[8, 20], [4, 10]] # [frequency, time]
  dropout: 0.5 # the share dropped
  init_sd: 0.01 # of the first layer's filters
  optimizer: adam # or sgd
  lr: 1.0e-3
  lr_drop_step: null # after this many steps, lr is multiplied by lr_drop
  lr_drop: 0.1
  fast: true # false: plain PyTorch, with the same result but for rounding
  cuda_graph: false # replay each step as a CUDA graph. See docs/performance.md

features:
  window: 480
  n_fft: 512
  hop: 160
  bands: 40
  coefficients: 40 # with features=mfcc
  compression: log

trainer:
  max_epochs: 15
