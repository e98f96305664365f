# @package _global_
# A residual network on each phone in its context: the most accurate phone classifier
defaults:
  - override /data: context
  - override /features: mel
  - override /callbacks: deconvnet_stages

model:
  _target_: phonecnn.models.phone_resnet.model.PhoneResNet
  channels: [16, 32, 128, 128] # of the stem, and of the local, spectral and temporal stages
  blocks: [1, 1, 1] # residual blocks in each stage
  dropout: 0.2 # the share dropped
  label_smoothing: 0.1
  frame_weight: 1.0 # of a second loss, on the label of every frame in the window
  lr: 0.02 # Muon's, for the convolutions after the first
  weight_decay: 0.05
  adamw_lr: 3.0e-3 # for all other weights
  planned_epochs: ${trainer.max_epochs} # the rates fall to 0 over these
  warp: 0.1 # frequencies are scaled by up to exp(±warp),
  stretch: 0.15 # and time by up to exp(±stretch)
  colour: 0.15 # the size of a smooth curve added over frequency, in standard deviations
  band_mask: 0.125 # the widest of two masks, as a share of the rows
  time_mask: 0.15 # and of one, as a share of the frames

features:
  window: 400
  n_fft: 512
  hop: 160
  bands: 40
  compression: log

trainer:
  max_epochs: 24

results:
  generation: null
