# The KL divergence between phones in one layer. See docs/autoencoders.md.
kl:
  _target_: phonecnn.callbacks.bottleneck_kl.BottleneckKL
  layer: null # null: an autoencoder's codes, or a classifier's last hidden layer
  split: train
  frames: 500 # per phone, at most
  min_frames: 100
  components: 3
  covariance: full # or diagonal, as in VOICEBOX
  max_width: 16 # a wider layer is reduced by PCA
  em_steps: 30
  every_n_epochs: 1 # null: only at the end
