# How far apart one layer holds the phones: their KL, and held-out accuracy. See docs/autoencoders.md.
kl:
  _target_: phonecnn.callbacks.bottleneck_kl.BottleneckKL
  layer: null # null: an autoencoder's codes, a classifier's last ReLU, or else the last layer
  split: null # null: train, but test for a classifier, which knows the training labels
  frames: 500 # per phone, at most
  min_frames: 100
  components: 3 # the sound estimator takes fewer where the frames cannot support so many
  covariance: full # or diagonal, as in VOICEBOX
  max_width: 16 # a wider layer is reduced by PCA
  em_steps: 30
  every_n_epochs: 1 # null: only at the end
