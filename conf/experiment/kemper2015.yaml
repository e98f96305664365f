# @package _global_
# Kemper's full protocol: linear magnitudes, 372 epochs, and the last one tested
defaults:
  - override /model: phone_cnn

features:
  compression: linear
  level: absolute
trainer:
  max_epochs: 372
test_checkpoint: last
data:
  timit_test: all
results:
  scores:
    draw_per_class: 200
