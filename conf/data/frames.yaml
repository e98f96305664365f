defaults:
  - corpus
  - _self_

_target_: phonecnn.data.frames.FrameData
max_frames: 8192 # one fixed draw of the training speakers' frames; null: all of them
iterations: 20 # per epoch
batch_size: null # null: every iteration takes the whole draw, as scaled conjugate gradient needs
