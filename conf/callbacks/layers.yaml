# The layer profile, as it forms on the validation speakers. See docs/over-training.md.
layers:
  _target_: phonecnn.callbacks.layers.Layers
  every_n_epochs: 1 # null: only at the end, on the test speakers
  every_n_steps: null # of the optimiser, in place of every_n_epochs
  layers: null # null: the model's usual ones
  targets: null # as probes.targets of analyze.py; null: the usual ones
  method: null # as probes.method; null: lda
