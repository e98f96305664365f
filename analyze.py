"""Ask which layers and units of a model know which sounds. See `python analyze.py --help`."""

from phonecnn.run.commands.analyze import main

if __name__ == "__main__":
    main()
