"""`faceage demo`."""

from pathlib import Path

import click

from faceage_core.cli import options

# The United States Navy's portrait of Grace Hopper, in the public domain; Matplotlib ships it.
PORTRAIT = "grace_hopper.jpg"


@click.command()
@click.option(
    "--output", "-o", type=options.NEW_FILE, default="faceage-demo.jpg", help="The picture to save."
)
@options.overwrite
def demo(output: Path, overwrite: bool) -> None:
    """Analyse a sample portrait, offline, and save it annotated."""
    from matplotlib.cbook import get_sample_data

    from faceage_core import analyze
    from faceage_core.batch import pictures
    from faceage_core.io.outputs import check_outputs
    from faceage_core.plotting.annotate import draw_faces

    photo = Path(get_sample_data(PORTRAIT, asfileobj=False))
    check_outputs([output], [photo], overwrite or pictures.is_marked(output))
    faces = analyze(photo)
    pictures.save_picture(draw_faces(photo, faces), output)
    print(f"Grace Hopper's portrait ({PORTRAIT}, from Matplotlib's sample data)")
    for face in faces:
        print(f"Face: {face.width:.0f} x {face.height:.0f} pixels at ({face.x:.0f}, {face.y:.0f})")
        print(
            f"Estimated age: {face.age:.1f} years (90%: {face.age_low:.1f} to {face.age_high:.1f})"
        )
        print(f"Estimated gender: {face.gender} ({min(face.gender_probability or 0, 0.99):.0%})")
        print(f"Expression: {face.expression}")
        print(f"Pose: yaw {face.yaw:+.0f}, pitch {face.pitch:+.0f}, roll {face.roll:+.0f} degrees")
    print("These are guesses from appearance alone, and can be wrong.")
    print(f"Saved {output}\n\nTry your own: faceage analyze photo.jpg --draw marked")
