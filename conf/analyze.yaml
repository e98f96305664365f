# See docs/any-model.md.
defaults:
  - _self_
  - data: corpus
  - callbacks: null # deconvnet or kl; for one of our runs, in place of its own
  - logger: wandb
  - report: default

# A run folder; hf:<name or folder>; a YAML file with the options of this block; or an nn.Module,
# as in +source._target_=my_package.Net, with its other entries as arguments.
source: null
trust: [] # the packages from which a run's own model may be imported
layers: null # null: all of them, without a hub model's conv1, conv2...; your module needs a list
frame_rate: null # of your own module's layers, in Hz: one number, or a list like layers
first_frame_ms: null # the centre of their first frame; null: measured
normalize: false # give your own module's waveforms a mean of 0 and a variance of 1
revision: null # of a model on the hub: a branch, tag or commit
language: null # of MMS's adapters, such as fra
weights: null # a state dict to load
weights_prefix: null # what its keys start with

data:
  max_utterances: null # evenly over the speakers
  batch_size: null # pieces that run together if they need no padding; null: 30 s for a hub model
  new_speakers: false # true: speakers who only share a name with a run's are other people

features:
  level: relative # absolute: the model hears each recording's gain and offset; a run keeps its own

pooling: middle_third # of each phone's frames; or whole; or centre, for the frame nearest its middle
piece_seconds: 30 # longer recordings are cut at pauses
cache: true # keep the pooled activations for later analyses
seed: 0
output_dir: null # a new folder under outputs/
trainer:
  accelerator: auto # CUDA if there is a GPU, else the CPU

probes:
  method: lda # shrunk linear discriminant analysis; or logistic (far slower), or ridge
  # null: [phone, manner, place, voicing], and speaker if each has several recordings. Others are
  # height, backness, word, previous, next, f0, f1, f2, duration, intensity, tiers and speaker columns.
  targets: null
  folds: null # 1: score the test speakers; null: the same, unless they are drawn and under five
  control_tokens: 16000 # that a hub model's or your module's untrained copy hears; null: all

# A list of the analyses below, or all.
# null: [layers, units, tokens, lens, recordings], and a run's own callbacks.
ask: null

# Setting an option of an analysis asks for it too, and analyses.units=null drops it.
analyses:
  frames: # first, so that a lack of room shows at once. ask=all leaves it out, for its size
    _target_: phonecnn.analyses.frames.analysis.FrameFiles
    layers: null # null: all of them
  layers:
    _target_: phonecnn.analyses.profile.analysis.LayerProfile
    abx_tokens: 5 # per speaker and phone
    abx_speakers: 12
    kl_tokens: 500 # per phone, at most
    kl_min_tokens: 100
    kl_max_width: 16 # principal components
    cka_tokens: 1024
  units:
    _target_: phonecnn.analyses.selectivity.analysis.UnitSelectivity
    cards: 8
    top: 3 # examples on each
    max_tokens: 8000
    layers: null # null: all of them
  lens:
    _target_: phonecnn.analyses.lens.analysis.Lens
    layers: null # null: all of them
    seconds: 60 # of the scored speakers
    examples: 3
  erasure:
    _target_: phonecnn.analyses.erasure.analysis.ConceptErasure
    concepts: null # null: [phone, voicing_pairs]; or any probe targets, or [[p-b, t-d]]
    layers: null # null: half and three quarters of the way up, and the last but one
    onward: false # true: also erase at every later layer
    seconds: 180
    fit_seconds: 420 # of other speakers
  steering:
    _target_: phonecnn.analyses.steering.analysis.Steering
    pairs: null # null: each voiceless consonant and its voiced partner; or as in [p-b, iy-ih]
    layers: null # as for erasure
    strengths: [1, 2, 4]
    examples: 3 # of each pair
    seconds: 180
    fit_seconds: 420
  ablation:
    _target_: phonecnn.analyses.causes.analysis.UnitAblation
    share: 0.1 # of a layer's units
    draws: 19 # of random units
    tokens_per_class: 40
    layers: null # null: all of a classifier's, and the best of any other model's
  removal:
    _target_: phonecnn.analyses.causes.analysis.LayerRemoval
    max_tokens: 1000
    fit_tokens: 1000 # more, for the probes that judge a model without classes of its own
    layers: null # null: all that can be skipped
  continua:
    _target_: phonecnn.analyses.continua.analysis.Continua
    plosives: [b, p] # or [d, t] or [g, k]; null: none
    onsets_ms: [5, 15, 25, 35, 45, 55, 65]
    vowels: [ih, eh] # neighbours, or the path crosses a third vowel; null: none
    vowel_steps: 7
    voices: 6
    labels: null # what the corpus calls those phones, as in {ih:I,eh:E}
    stimuli: null # a folder of your own <continuum>/<voice>/<step>.wav, in place of those above
    ends: null # their two phones, as in [l,r]
    symbols: null # what a CTC head writes for them, as in [L,R]; null: the ends, in any case
  dictionary:
    _target_: phonecnn.analyses.dictionary.analysis.SparseDictionary
    layers: null # null: the one that knows most about phones
    size: null # features; null: about one for every 50 frames
    k: null # active in a frame, on average; null: 32, or fewer in a layer of under 512 units
    steps: null # of 1,024 frames each; null: ten passes over the frames, and at least 500
    lr: 0.003
    generations: 3 # sizes in the genealogy, each half the next; 1: no genealogy
    phones: null # whose division into features is drawn; null: the four that divide most
    cards: 3072
    tape_seconds: 900 # of speech in the page, from which the examples come
    switch_off: 8 # features, one at a time
    seconds: 180 # on which the model's output is judged
  recordings:
    _target_: phonecnn.analyses.recordings.analysis.Recordings
    sentences: 3 # of the corpus, each by another of the scored speakers
    seconds: 6 # of each, at most
    files: null # audio of your own, which needs no labels, as in [a.wav,b.wav]
    layers: null # null: all of them
  tokens:
    _target_: phonecnn.analyses.tokens.analysis.TokenFiles
    activations: false # also write activations/<layer>.npy
    textgrids: false # also write textgrids/

reducers:
  models:
    _target_: phonecnn.analyses.profile.report.models.models_section
  jobs:
    _target_: phonecnn.report.sections.sweep.jobs_section
  comparison:
    _target_: phonecnn.report.sections.sweep.comparison_section
