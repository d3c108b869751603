"""The shipped weights. Each has a card beside it with its training data and terms."""

from pathlib import Path

TEXTURE_MODEL = Path(__file__).with_name("texture.faceage")
