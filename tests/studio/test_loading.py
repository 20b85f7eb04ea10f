"""Which modules the studio loads. Each one that it can do without makes its first page wait."""

import ast
import subprocess
import sys
from pathlib import Path

import juryroom_studio

MODEL_LIBRARIES = {"dspy", "torch", "transformers", "sklearn"}
# Each takes a tenth of a second or more to load.
SLOW_LIBRARIES = {"scipy.special", "scipy.sparse", "scipy.stats", "pydantic", "jinja2", "cyclopts", "openpyxl"}


def loaded_by(code):
    done = subprocess.run([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return set(done.stdout.decode().split())


def test_the_first_page_loads_no_slow_library():
    loaded = loaded_by("import juryroom_studio.app.shell, juryroom_studio.widgets.importer")
    assert "juryroom.workspace" in loaded
    assert loaded.isdisjoint({*MODEL_LIBRARIES, *SLOW_LIBRARIES, "juryroom.features.runs.control"})


def test_no_page_loads_a_model_library_before_it_calls_a_model():
    pages = Path(juryroom_studio.__file__).parent.glob("pages/*/*.py")
    statements = (node for page in pages for node in ast.parse(page.read_text(encoding="utf-8")).body)
    imports = {ast.unparse(node) for node in statements if isinstance(node, ast.Import | ast.ImportFrom)}
    loaded = loaded_by("\n".join(sorted(line for line in imports if "__future__" not in line)))
    assert "juryroom.features.review.rulings" in loaded
    assert loaded.isdisjoint(MODEL_LIBRARIES)
