# The deconvnet on the first convolution of each of phone_resnet's stages.
defaults:
  - deconvnet
  - _self_

deconvnet:
  layers: [stem.conv, local.conv, spectral.conv, temporal.conv] # null: every convolution
