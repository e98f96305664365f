# More checkpoints than best.ckpt and last.ckpt, in checkpoints/kept. See docs/lightning.md.
model_checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: val/balanced_accuracy
  mode: max # min for a loss
  save_top_k: 3 # -1: all
  every_n_epochs: 1
  filename: null # null: the epoch and the step
  save_weights_only: false
