from .checklist import headline as headline
