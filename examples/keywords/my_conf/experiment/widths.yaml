# @package _global_
# The genealogy of the first layer's filters, over three widths
defaults:
  - override /model: my_net
  - override /callbacks: none

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.network.width: 8,16,32
