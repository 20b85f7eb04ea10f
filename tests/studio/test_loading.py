"""Which modules the studio loads. Each one that it can do without makes its first page wait."""

import ast
import subprocess
import sys
from pathlib import Path

import juryroom_studio

MODEL_LIBRARIES = {"dspy", "torch", "transformers", "sklearn"}
# The first page prepares questions. Of every other feature it may load the methods, but not their logic.
PREPARING = ("backups", "base", "definitions", "imports", "sets")
ALSO_LOADED = {"juryroom.features.ratings.table", "juryroom.features.runs.options", "juryroom.features.team.guest"}


def loaded_by(code):
    done = subprocess.run([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return set(done.stdout.decode().split())


def test_the_first_page_loads_no_analysis_and_no_model_library():
    loaded = loaded_by("import juryroom_studio.app.shell, juryroom_studio.widgets.importer")
    assert "juryroom.workspace" in loaded
    assert loaded.isdisjoint({*MODEL_LIBRARIES, "scipy.special", "cyclopts"})
    # That one holds only the names of array types.
    assert {name for name in loaded if name.startswith("juryroom.stats.")} <= {"juryroom.stats.arrays"}
    parts = [name.split(".") for name in loaded if name.startswith("juryroom.features.")]
    logic = {".".join(name) for name in parts if name[2] not in PREPARING and name[3:] not in ([], ["api"])}
    assert logic <= ALSO_LOADED


def test_no_page_loads_a_model_library_before_it_calls_a_model():
    pages = Path(juryroom_studio.__file__).parent.glob("pages/*/*.py")
    statements = (node for page in pages for node in ast.parse(page.read_text(encoding="utf-8")).body)
    imports = {ast.unparse(node) for node in statements if isinstance(node, ast.Import | ast.ImportFrom)}
    loaded = loaded_by("\n".join(sorted(line for line in imports if "__future__" not in line)))
    assert "juryroom.features.review.rulings" in loaded
    assert loaded.isdisjoint(MODEL_LIBRARIES)
