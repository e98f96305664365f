"""Train a model and report what it learned. `python train.py --help` shows how."""

from phonecnn.run.commands.train import main

if __name__ == "__main__":
    main()
