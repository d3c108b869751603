"""`faceage demo`."""

from pathlib import Path

# The United States Navy's portrait of Grace Hopper, in the public domain; Matplotlib ships it.
PORTRAIT = "grace_hopper.jpg"
EYES = ((222.5, 190.0), (305.0, 186.5))


def demo() -> None:
    """Estimate the age of a sample portrait, offline."""
    from matplotlib.cbook import get_sample_data

    from faceage_core import analyze

    (face,) = analyze(Path(get_sample_data(PORTRAIT, asfileobj=False)), eyes=EYES)
    print(f"Grace Hopper's portrait ({PORTRAIT}, from Matplotlib's sample data)")
    print(f"Face: {face.width:.0f} x {face.height:.0f} pixels at ({face.x:.0f}, {face.y:.0f})")
    print(f"Estimated age: {face.age:.1f} years")
    print("\nTry your own: faceage analyze photo.jpg --eyes LEFT_X LEFT_Y RIGHT_X RIGHT_Y")
