"""Runtime hook: restores LD_LIBRARY_PATH, so that child processes do not load the bundled libraries.

The loader has read LD_LIBRARY_PATH by now, so this process keeps them.
"""

import os

if "LD_LIBRARY_PATH_ORIG" in os.environ:
    os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
else:
    os.environ.pop("LD_LIBRARY_PATH", None)
# The layout child is this same program, and so has to set the path up again for itself.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
