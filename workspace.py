"""Save W&B workspaces. `python workspace.py --help` shows how."""

from phonecnn.run.commands.workspace import main

if __name__ == "__main__":
    main()
