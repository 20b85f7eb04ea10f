"""Install Juryroom into .venv in this clone, then open the studio or run the tests. Needs only Python.

python3 studio/start.py               open the studio
python3 studio/start.py test [ARGS]   run the tests
python3 studio/start.py ARGS          any other `juryroom` command, such as `demo`
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PIP = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def install(*, testing: bool) -> None:
    """Does nothing if these same requirements are already in place."""
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    wanted = hashlib.sha256(f"{project}{ROOT}".encode()).hexdigest()
    marker = ENVIRONMENT / ("installed-with-tests" if testing else "installed")
    if marker.exists() and marker.read_text() == wanted:
        return
    gpu = sys.platform == "linux" and shutil.which("nvidia-smi")
    size = 7 if gpu else 2
    print(f"Installing into {ENVIRONMENT}: about {size} GB, and a few minutes the first time.", file=sys.stderr)
    if not Path(PYTHON).exists() or subprocess.run([*PIP, "--help"], capture_output=True).returncode:
        venv.create(ENVIRONMENT, with_pip=True)
    if sys.platform == "linux" and not gpu:
        # PyTorch's default Linux build brings 5 GB of CUDA. A mirror that pip is set up for may have the CPU build.
        torch = [*PIP, "--no-deps", f"{re.findall(r'torch==[0-9.]+', project)[0]}+cpu"]
        if subprocess.run(torch, capture_output=True).returncode:
            subprocess.run([*torch, "--index-url", TORCH_INDEX], stdout=sys.stderr, check=True)
    # PyTorch has no current build for Intel Macs; all but the embedded models works there.
    intel_mac = sys.platform == "darwin" and platform.machine() == "x86_64"
    extras = ["embedded"] * (not intel_mac) + ["test"] * testing
    target = f".[{','.join(extras)}]" if extras else "."
    subprocess.run([*PIP, "--editable", target], cwd=ROOT, stdout=sys.stderr, check=True)
    for done in {marker, ENVIRONMENT / "installed"}:
        done.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked the version
        sys.exit("Juryroom needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    try:
        install(testing=testing)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the lines above say why. On Debian or Ubuntu, it needs python3-venv.")
    if testing:
        os.chdir(ROOT)
    command = [PYTHON, "-P", "-m", *(["pytest", *arguments[1:]] if testing else ["juryroom", *arguments])]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
