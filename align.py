"""Label English recordings from their transcripts. `python align.py --help` shows how."""

from phonecnn.run.commands.align import main

if __name__ == "__main__":
    main()
