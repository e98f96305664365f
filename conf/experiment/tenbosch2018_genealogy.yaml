# @package _global_
# ten Bosch & Boves's genealogy of filters: five widths, each for 18,000 steps of SGD
defaults:
  - override /model: keyword_cnn

features:
  level: absolute
model:
  optimizer: sgd
  lr: 1.0e-3
  lr_drop_step: 15000
trainer:
  max_epochs: -1
  max_steps: 18000
test_checkpoint: last

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.n_h: 2,4,8,16,32
