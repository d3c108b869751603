"""The recipes of the shipped nets. Run `python -m faceage_core.training.recipes --help`."""
