"""Compile the kernels: the engine modules named ``*_kernel.py``, written in Cython's pure-Python mode."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Fused multiply-add would make scores differ in their last digits from one processor to another.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O2", "-g0", "-ffp-contract=off"]
DIRECTIVES = {"boundscheck": False, "wraparound": False, "cdivision": True, "initializedcheck": False}

# Cython's worker processes import this module.
if __name__ == "__main__":
    kernels = [
        Extension(".".join(path.with_suffix("").parts), [path.as_posix()], extra_compile_args=FLAGS)
        for path in sorted(Path("engine").rglob("*_kernel.py"))
    ]
    job_count = min(os.process_cpu_count() or 1, len(kernels))
    setup(
        ext_modules=cythonize(
            kernels, nthreads=job_count, build_dir="build/cython", compiler_directives=DIRECTIVES
        ),
        options={"build_ext": {"parallel": job_count}},
    )
