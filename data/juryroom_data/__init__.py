"""The built-in rubrics and the demo, shipped with the package."""
