"""A folder for each feature: its logic, its `Workspace` methods in api.py, and its commands in cli.py.

A feature's __init__.pyi lists the names that it offers to the studio. Those, and the modules that a method imports in
its body, load on first use, so that a page or a command waits only for what it needs.
"""
