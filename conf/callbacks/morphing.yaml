# Maps between the bottlenecks of an autoencoder's members. See docs/autoencoders.md.
morphing:
  _target_: phonecnn.callbacks.morphing.Morphing
  layer: bottleneck
  fit_frames: 2048
  score_frames: 4096
  width: null # of the tanh morph; null: that of the layer
  wide_width: null # of the morph in which folds are sought; null: twice the width
  iterations: 100
  rays: 200
  family_r: 0.9
