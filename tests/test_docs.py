import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

CHECKOUT = Path(__file__).parents[1]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_the_manuals_examples_run(code, photo_path, wrinkled, tmp_path, monkeypatch):
    if "import numba" in code:
        pytest.importorskip("numba", reason="needs the numba extra")
    monkeypatch.chdir(tmp_path)
    shutil.copy(photo_path, "photo.jpg")
    for index in range(4):
        Image.fromarray(wrinkled[0][index]).save(f"{index}.png")
    for name in ("train.csv", "test.csv"):
        rows = "0.png,5,sad\n1.png,20,glad\n2.png,40,sad\n3.png,70,glad\n"
        Path(name).write_text(f"path,age,expression\n{rows}")
    exec(code, {})
