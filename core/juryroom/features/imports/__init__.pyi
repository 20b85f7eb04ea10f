from .importing import KINDS as KINDS
from .importing import Preview as Preview
from .overwritten import Changes as Changes
