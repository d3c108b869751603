"""The shipped weights. Each has a card beside it with its training data and terms."""

from pathlib import Path

DETECTOR = Path(__file__).with_name("detector.onnx")
FAST_DETECTOR = Path(__file__).with_name("detector-int8.onnx")  # the same, quantised; we run this
VERIFIER = Path(__file__).with_name("verifier.faceage")
LANDMARKS = Path(__file__).with_name("landmarks.faceage")
EYES = Path(__file__).with_name("eyes.faceage")
MEAN_FACE = Path(__file__).with_name("mean_face.npy")
AGE_MODELS = {name: Path(__file__).with_name(f"{name}.faceage") for name in ("net", "texture")}

MIN_SIZE = 24  # pixels; the smallest faces that are looked for by default
MIN_SCORE = 0.65  # of the faces that are reported by default
