"""The recipes behind `faceage train` and the shipped models."""
