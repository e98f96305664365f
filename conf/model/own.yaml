# @package _global_
# Your own subclass of phonecnn.Classifier. Add its options with a plus. See docs/own-models.md.
defaults:
  - override /features: mel
  - override /callbacks: deconvnet_if_possible

model:
  _target_: ???

features:
  window: 400
  n_fft: 512
  bands: 40
  compression: log
