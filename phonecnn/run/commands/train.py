"""The `train` command."""

from pathlib import Path

from phonecnn.run.commands.parsing import command
from phonecnn.run.config.arguments import CONF, Arguments

_EXAMPLES = """\
examples:
  {train}
      the built-in synthetic corpus
  {train} data.download=true
      fetch free real speech
  {train} data.root=/corpora/TIMIT trainer.max_epochs=30
  {train} data.root=/corpora/mine data.test_speakers=[s03,s07] features=mel
  {train} model.dropout=0.5,0.9 seed=0,1,2 -m
      a sweep; the same command with the same output_dir=... resumes it
  {train} -m hydra/sweeper=optuna 'model.lr=interval(0.001,0.1)'
      a search, by the validation speakers
  {train} --config-dir my_conf model=my_net
  {train} model=classifier +model.network._target_=my_nets.Net
      your own nn.Module
  {train} experiment=kemper2015 data.root=/corpora/TIMIT
  {train} model=phone_cnn --cfg job
      every option and its value
"""


def _help(program: str) -> str:
    lines = []
    for group in ("model", "experiment"):
        lines.append(f"{group}=")
        lines += [f"  {path.stem:<25}{_summary(path)}" for path in _choices(group)]
    for group in ("model/design", "features", "optimizer", "scheduler", "callbacks", "logger"):
        lines.append(f"{group + '=':<27}{', '.join(path.stem for path in _choices(group))}")
    return "\n".join(lines) + "\n\n" + _EXAMPLES.format(train=program)


def _choices(group: str) -> list[Path]:
    return sorted((CONF / group).glob("*.yaml"))


def _summary(path: Path) -> str:
    """Give the comment that follows a config's package line."""
    return path.read_text("utf-8").splitlines()[1].removeprefix("# ")


def _train(arguments: Arguments) -> None:
    from phonecnn.run.sweep.running import run_command  # Not above, so that --help is quick.

    run_command("train", arguments)


def main() -> None:
    command("Train a speech network, and report what it learned.", _help, _train)
