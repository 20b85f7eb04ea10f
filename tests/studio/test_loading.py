import subprocess
import sys


def test_the_first_page_loads_no_analysis_and_no_model_library():
    code = "import sys, juryroom_studio.app.shell, juryroom_studio.widgets.importer; print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    parts = ("contamination", "demo", "improving", "reporting", "review", "runs", "stats", "validity", "variants")
    assert "juryroom.workspace" in loaded
    assert loaded.isdisjoint({"dspy", "torch", "sklearn", "scipy.special", *(f"juryroom.{part}" for part in parts)})
