"""In an installed copy without the embedded extra, the rest works and a run says what to install."""

import sysconfig
import tempfile
from importlib.util import find_spec

import juryroom

assert juryroom.__file__.startswith(sysconfig.get_path("purelib")), "this is not an installed copy"
assert find_spec("torch") is None, "PyTorch came without its extra"

with tempfile.TemporaryDirectory() as folder:
    workspace = juryroom.Workspace(folder)
    demo = workspace.load_demo()
    print("The demo's alpha without PyTorch:", workspace.agreement(demo).alpha)
    try:
        workspace.run(demo)
    except juryroom.JuryroomError as refusal:
        assert 'pip install "torch==' in str(refusal), refusal
    else:
        raise AssertionError("the embedded models ran without PyTorch")
