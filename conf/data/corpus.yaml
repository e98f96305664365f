# What every data module of phone-labelled speech takes. See docs/corpora.md.
root: null # null: the built-in synthetic corpus
download: false # fetch and align LibriSpeech's dev-clean, in the root or else the cache
format: null # null: recognised from the files
labels: null # a folder, a file or a pattern with * that holds the labels, if the root does not
tier: null # the tier that holds the phones
speaker_pattern: null # a regular expression that finds the speaker in a file's path
speakers: null # a table (CSV, TSV or .xlsx) that says who speaks where
phone_set: null # arpabet, ipa or other; null: judged from the labels
phones: null # a table of phonetic classes, which overrules the built-in ones
keep_sa: false # keep the two sentences that every TIMIT speaker reads
skip_bad: false # leave out the recordings that cannot be used, and count them

val_speakers: null
test_speakers: null
split_seed: 0 # apart from `seed`, so that every seed is tested on the same speakers
timit_test: held_out # held_out: 118 speakers test and 50 validate; all: all 168 test

synthetic_speakers: 24
synthetic_utterances: 6
