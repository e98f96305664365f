defaults:
  - _self_
  - data: segments
  - features: stft
  - callbacks: none
  - trainer: default
  - logger: wandb
  - report: default
  # A model comes after those, because it brings its own data, features and analyses.
  - model: phone_cnn
  - experiment: null

seed: 0
output_dir: null # a new folder under outputs/
test_checkpoint: best # best on the validation speakers, or last
optimized_metric: null # what a search maximises, or minimises if it is a loss; null: the model's own

# The scoring that a model always gets, also under callbacks=none.
results: {}

# Each takes a sweep's jobs and gives a section of the sweep's report.
reducers:
  jobs:
    _target_: phonecnn.report.sections.sweep.jobs_section
  comparison:
    _target_: phonecnn.report.sections.sweep.comparison_section
