"""The `analyze` command."""

from phonecnn.run.commands.parsing import command
from phonecnn.run.config.arguments import Arguments

_EXAMPLES = """\
examples:
  {analyze} source=outputs/my-run
      one of our runs, on its own corpus; data.root=... takes another
  {analyze} source=hf:facebook/wav2vec2-base-960h data.root=/corpora/mine data.max_utterances=66
      also HuBERT, WavLM, Whisper, Parakeet, Mimi and others, by name or from a folder
  {analyze} source=hf:openai/whisper-tiny ask=[layers,removal] callbacks=kl
      ask= chooses among layers, units, tokens, lens, recordings, erasure, steering, ablation,
      removal, continua, dictionary and frames, or is all
  {analyze} source=hf:openai/whisper-tiny analyses.recordings.files=[a.wav,b.wav]
      also follow your own audio through the network, with no labels
  {analyze} source=hf:openai/whisper-tiny weights=tuned.pt weights_prefix=model.encoder
  {analyze} +source._target_=my_package.Net layers=[conv,rnn] frame_rate=100 weights=net.pt
      your own nn.Module, which takes waveforms at 16 kHz
  {analyze} source=hf:openai/whisper-tiny,hf:openai/whisper-base data.root=... -m
      models side by side, on the same tokens
  {analyze} 'source=outputs/my-run/checkpoints/kept/*.ckpt'
      the layer profile over training; also hf:out/checkpoint-*, a list, or a pattern in weights
  {analyze} --cfg job
      every option and its value
"""


def _analyze(arguments: Arguments) -> None:
    from phonecnn.run.sweep.running import run_command  # Not above, so that --help is quick.

    run_command("analyze", arguments)


def main() -> None:
    description = "Ask which layers and units of a speech model know which sounds."
    command(description, lambda program: _EXAMPLES.format(analyze=program), _analyze)
