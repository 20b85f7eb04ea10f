"""The things that every part speaks of: questions, rubrics, scales, estimates and findings."""
