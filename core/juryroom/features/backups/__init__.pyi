from .backups import VARIABLE as VARIABLE
from .backups import generation as generation
from .backups import holds_workspace as holds_workspace
from .backups import locate as locate
