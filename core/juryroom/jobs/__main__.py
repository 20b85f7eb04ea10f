"""The process behind every background job. `Job.spawn` starts it, and pipes it the function to call."""

import pickle
import sys

if __name__ == "__main__":
    pickle.loads(sys.stdin.buffer.read())()
