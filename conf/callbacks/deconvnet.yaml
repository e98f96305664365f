# What each feature detects: projections, checks, selectivity and sound. See docs/features.md.
deconvnet:
  _target_: phonecnn.callbacks.deconvnet.Deconvnet
  layers: null # null: every convolution and hidden dense layer
  rule: guided # guided, deconvnet or gradient
  top: 4 # inputs per feature, in experiment 1
  top_averages: 3 # average inputs per feature, in experiment 2
  fdr: 0.05 # the false-discovery rate in each layer
  least_auc: 0.7 # a selective unit reaches this in most speakers
  weights_rho: 0.5 # a picture holds under this correlation with an untrained network's,
  input_rho: 0.7 # under this one with its input,
  deletion_gain: 0.1 # and if its strongest cells matter this much more than random ones
  max_items: 20000 # for selectivity
  max_cards: 96
  every_n_epochs: null # also follow training, on the validation speakers
