"""The one reader of answers. It sets thinking aside, finds the final answer, and compares it by the question's type.

`grading` is the way in. `thoughts` and `references` are light, and are also used alone.
"""
