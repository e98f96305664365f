# @package _global_
# Ten Bosch & Boves's (2018) tanh autoencoder, with morphs between its runs
defaults:
  - shared/autoencoder
  - _self_
  - override /data: frames
  - override /features: mfcc_frames
  - override /callbacks: morphing

model:
  _target_: phonecnn.models.autoencoders.tanh_ae.TanhAutoencoder
  n_h: 6
  init: orthogonal # or nguyen_widrow, as in MATLAB
  init_scale: 1.0 # multiplies the starting weights

data:
  max_frames: 4096
