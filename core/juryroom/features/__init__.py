"""A folder for each feature, with its logic, its result types, its methods (api.py) and its commands (cli.py)."""
