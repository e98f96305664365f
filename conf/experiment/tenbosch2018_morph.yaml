# @package _global_
# Ten Bosch & Boves, section 3.3: morphs between 16 tanh autoencoders, at each of four widths
defaults:
  - override /model: tanh_ae

features:
  level: absolute
model:
  members: 16
  init: nguyen_widrow # the default of MATLAB, whose terms the paper uses
  variation: 1.0 # or the runs would start at up to twice or half that rule's scale

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.n_h: 5,6,7,8
