# See docs/alignment.md.
data:
  root: null # recordings, and their transcripts
  download: false # fetch LibriSpeech's dev-clean into the root, or else the cache, and align that
  speaker_pattern: null # a regular expression that finds the speaker in a file's path
  speakers: null # a CSV table that says who speaks where

output_dir: null # a new folder under outputs/
dictionary: null # your own pronunciations: a word and its ARPAbet phones on each line
tolerance: 1.0 # above 1, a transcript may fit its audio less well
workers: null # null: one for each core
