"""Draw a report again in another style. `python redraw.py --help` shows how."""

from phonecnn.run.commands.redraw import main

if __name__ == "__main__":
    main()
