# @package _global_
# What both autoencoders take. See docs/autoencoders.md.
model:
  members: 16 # independent runs, trained at once
  first_member: 0 # with members=1, trains that one run alone
  variation: 2.0 # runs after the first have settings up to this many times larger or smaller
  hidden: 8
  standardize: false # true: errors are measured in each coefficient's standard deviations
  optimizer: scg # or adam, adagrad, rmsprop, rprop, sgd
  sigma: 5.0e-5 # scg
  damping: 5.0e-7 # scg's starting lambda
  lr: 0.01 # the others
  cuda_graph: false # replay each step as a CUDA graph. See docs/performance.md

trainer:
  max_epochs: 60
  precision: 64-true # 32-true takes half the time
test_checkpoint: last

results:
  scores: null
  generation: null
  reconstruction:
    _target_: phonecnn.callbacks.reconstruction.Reconstruction

reducers:
  widths:
    _target_: phonecnn.analyses.morphing.report.widths.widths_section
