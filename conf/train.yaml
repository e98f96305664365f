defaults:
  - _self_
  - data: segments
  - features: stft
  - callbacks: none
  - optimizer: own
  - scheduler: own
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
results:
  scores:
    _target_: phonecnn.callbacks.scores.Scores
  generation:
    _target_: phonecnn.callbacks.generation.Generation
    required: false # a network without such filters trains all the same

# Each takes a sweep's jobs and gives a section of the sweep's report.
reducers:
  jobs:
    _target_: phonecnn.report.sections.sweep.jobs_section
  comparison:
    _target_: phonecnn.report.sections.sweep.comparison_section
  genealogy:
    _target_: phonecnn.analyses.genealogy.analysis.genealogy_section
    draws: 999 # of each null
    shift_rows: 1 # the largest shifts that the shift-tolerant angle tries
    shift_frames: 3
