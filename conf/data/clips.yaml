# A folder of <word>/<clip>, such as Speech Commands. See docs/keywords.md.
_target_: phonecnn.data.clips.ClipData
root: null # null: built-in synthetic clips
download: false # fetch Speech Commands into the root, or without one into the cache
version: v0.02 # the one to fetch: v0.01 or v0.02

words: null # a list, or all; null: the ten commands if the folder has them, else all
unknown_share: 0.1 # clips of other words, as a share of the chosen words' clips
silence_share: null # null: 0.1, but none if data.words names every word

speaker_pattern: null # a regular expression that finds the speaker in a clip's path
speakers: null # a table (CSV, TSV or .xlsx) that says who speaks in which file
skip_bad: false # leave out the clips that cannot be read, and count them
val_speakers: null
test_speakers: null
split_seed: 0 # apart from `seed`, so that every seed is tested on the same clips

batch_size: 100 # over all devices together
per_class: null # drawn afresh each epoch; null: every clip once
shift_ms: 100
noise_share: 0.8
noise_gain: 0.1

synthetic_speakers: 24
synthetic_utterances: 3 # of each word by each speaker
