# The deconvnet, or a line in the report if the network has no convolution that a ReLU follows.
defaults:
  - deconvnet
  - _self_

deconvnet:
  required: false
