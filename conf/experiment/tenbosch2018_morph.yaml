# @package _global_
# Ten Bosch & Boves, section 3.3: morphs between 16 tanh autoencoders, at each of four widths
defaults:
  - override /model: tanh_ae

model:
  members: 16

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.n_h: 5,6,7,8
