entity: ??? # your W&B user or team
project: phonecnn
kinds: null # a list of the names below; null: all of them

# Each workspace shows the runs that have one of its tags. Its panels are keys that those runs log.
workspaces:
  phones:
    tags: [phone_cnn, phone_resnet]
    curves: [train/loss, val/loss, val/accuracy, val/balanced_accuracy]
    scores: [test/accuracy, test/balanced_accuracy, test/prior_corrected_accuracy]
    figures: [confusion, recall, projections, checks, selectivity]
    tables: [findings, accuracy, verdicts, similarity, sensitivity]
  keywords:
    tags: [keyword_cnn]
    curves: [train/loss, val/loss, val/accuracy]
    scores: [test/accuracy, test/balanced_accuracy]
    figures: [genealogy, accuracy_by_n_h, generation, confusion]
    tables: [findings, genealogy_tests, accuracy]
  kl:
    tags: [sparse_ae]
    curves: [train/loss, val/explained_variance, kl/vowels, kl/fricatives, kl/vowels_vs_plosives]
    scores: [test/explained_variance, test/pca_explained_variance]
    figures: [kl_curves, kl_matrix]
    tables: [findings, kl_classes]
  morphing:
    tags: [tanh_ae]
    curves: [train/loss, val/explained_variance]
    scores: [morph/matched_r, morph/linear_r, morph/tanh_r, morph/safe_fraction]
    figures: [widths, morph_ladder, morph_jacobian, reconstruction]
    tables: [findings, widths, morph_ladder]
  layers:
    tags: [analysis]
    curves: []
    scores: [probe/best_probe_accuracy, probe/best_matched_accuracy, probe/best_untrained_accuracy, probe/best_logmel_accuracy]
    figures: [layers, what_is_where, probes, abx, cka, selectivity, lens]
    tables: [findings, layers_in_brief, recordings_agreement]
  uses:
    tags: [analysis]
    curves: []
    scores: []
    figures: [erasure, steering, ablation, removal, dictionary_phones, dictionary_kinds]
    tables: [erasure_in_brief, ablation_by_layer, removal_largest, dictionary_in_brief]
