# @package _global_
# Your own nn.Module, on data=segments, context or clips. See docs/own-models.md.
defaults:
  - override /features: mel
  - override /callbacks: deconvnet_if_possible

model:
  _target_: phonecnn.models.network_classifier.NetworkClassifier
  network: null # +model.network._target_=my_nets.Net, with its other entries as arguments
  lr: 1.0e-3 # AdamW's
  weight_decay: 0.01
  label_smoothing: 0.0
  warp: 0.0 # frequencies are scaled by up to exp(±warp),
  stretch: 0.0 # and time by up to exp(±stretch)
  colour: 0.0 # the size of a smooth curve added over frequency, in standard deviations
  band_mask: 0.0 # the widest of two masks, as a share of the rows
  time_mask: 0.0 # and of one, as a share of the frames

features:
  window: 400
  n_fft: 512
  bands: 40
  compression: log
