"""Long work, in this process or in the background.

A `Job` is the handle that any process uses to start, watch or stop a piece of work. The work itself is a function of a
`Worker`, which holds the job's lock and stores results and progress. A `CallLoop` makes the work's model calls.
"""
