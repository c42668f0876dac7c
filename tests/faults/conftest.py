import os

collect_ignore_glob = [] if os.name == "posix" else ["test_kills.py", "test_placing.py"]
