# @package _global_
# Ten Bosch & Boves's (2018) sparse stacked autoencoder, with the KL between phones
defaults:
  - shared/autoencoder
  - _self_
  - override /data: frames
  - override /features: mfcc_frames
  - override /callbacks: kl

model:
  _target_: phonecnn.models.autoencoders.sparse_ae.SparseAutoencoder
  n_h: 5
  init_scale: 0.01 # weights start from U(±init_scale)
  l2: 0.01
  sparsity_weight: 4.0
  sparsity: 0.05
  fine_tune: false # true: a third stage trains all layers together
  planned_epochs: ${trainer.max_epochs} # shared equally by the stages; the last takes any more
