"""Get an embedded model's files: from the local cache if they are there, else from the hub."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path

from juryroom.errors import JuryroomError, listed
from juryroom.models.embedded.catalog import CATALOG, size_text
from juryroom.models.specs import ModelSpec

# Safetensors only: other weight formats are pickles, which run code when loaded.
_FILES = {
    "allow_patterns": ["*.json", "model*.safetensors", "merges.txt", "vocab.txt", "*.model", "*.jinja"],
    "ignore_patterns": ["*/*"],
}

# Takes the megabytes fetched and the megabytes in all.
OnDownload = Callable[[float, float], None]


def cached(spec: ModelSpec) -> Path | None:
    """The model's folder, if all of it is on this machine."""
    if spec.kind == "folder":
        return Path(spec.source)
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(spec.source, local_files_only=True, **_FILES))
    except (OSError, ValueError):
        return None
    return folder if any(folder.glob("model*.safetensors")) else None


def download_notes(chosen: Iterable[ModelSpec]) -> list[str]:
    """What to tell the user before these models are used."""
    absent = dict.fromkeys(spec.model_name for spec in chosen if spec.embedded and not cached(spec))
    sizes = [CATALOG[name].megabytes for name in absent if name in CATALOG]
    size = f" ({size_text(sum(sizes))})" if len(sizes) == len(absent) else ""
    return [f"First use downloads {listed(absent)} from huggingface.co{size}."] if absent else []


def fetch(spec: ModelSpec, on_download: OnDownload) -> Path:
    if folder := cached(spec):
        return folder
    from huggingface_hub import hf_hub_download, snapshot_download
    from tqdm import tqdm

    known = CATALOG[spec.model_name].megabytes if spec.model_name in CATALOG else 0

    class Bar(tqdm):
        """The hub's client reports only through progress bars; this one passes the bytes on."""

        def __init__(self, *arguments: object, **options: object) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.unit == "B":
                on_download(self.n / 1e6, max(known, (self.total or 0) / 1e6))

    on_download(0, known)
    try:
        # The settings come first, and name the commit: a mirror's index can name one whose files it does not hold.
        commit = Path(hf_hub_download(spec.source, "config.json", tqdm_class=Bar)).parent.name
        return Path(snapshot_download(spec.source, revision=commit, tqdm_class=Bar, **_FILES))
    except JuryroomError:
        raise
    except Exception as error:
        # The client passes on its HTTP library's errors as they are, so no narrower class covers them.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise JuryroomError(
            f"Could not download {spec.source} from huggingface.co. Check its name, the connection and the free "
            f"disk space, or give the path of a folder that holds the model. The cause: {cause}"
        ) from error
