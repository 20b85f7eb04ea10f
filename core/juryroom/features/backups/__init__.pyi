from .backups import generation as generation
from .backups import holds_workspace as holds_workspace
