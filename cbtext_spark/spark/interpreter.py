"""A relocatable copy of the running Python interpreter, for the bundle."""

import io
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from tarfile import TarFile, TarInfo

PACKAGES_DIRECTORY = "packages"
# These belong to the node's C library, and must match its dynamic loader.
_SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|util|pthread|resolv|gcc_s|stdc\+\+)\.so")
_OMITTED_MODULES = re.compile(
    r"(site|dist)-packages|test|idlelib|_?tkinter.*|turtledemo|ensurepip|config-.*|sitecustomize.py"
)
_LAUNCHER = """#!/bin/sh
home=$(cd "${{0%/*}}/.." && pwd)
export PYTHONHOME="$home" PYTHONEXECUTABLE="$home/bin/python" PYTHONNOUSERSITE=1
export PYTHONPATH="$home/{packages}${{PYTHONPATH:+:$PYTHONPATH}}"
export LD_LIBRARY_PATH="$home/lib${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"
exec "$home/bin/{executable}" "$@"
"""


def add_interpreter(archive: TarFile) -> None:
    """Add `bin/python`, the standard library, and the shared libraries that they link to."""
    executable = Path(sys.executable).resolve()
    library = Path(sysconfig.get_path("stdlib"))
    name = f"python{sysconfig.get_python_version()}"

    def select_member(member: TarInfo) -> TarInfo | None:
        return None if _OMITTED_MODULES.fullmatch(Path(member.name).name) else member

    archive.add(executable, f"bin/{name}")
    archive.add(library, f"{sys.platlibdir}/{name}", filter=select_member)
    extensions = [p for p in library.glob("lib-dynload/*.so") if select_member(TarInfo(p.name))]
    for soname, path in _list_linked_libraries([executable, *extensions]).items():
        archive.add(path, f"lib/{soname}")
    script = _LAUNCHER.format(packages=PACKAGES_DIRECTORY, executable=name).encode()
    launcher = TarInfo("bin/python")
    launcher.size = len(script)
    launcher.mode = 0o755
    archive.addfile(launcher, io.BytesIO(script))


def _list_linked_libraries(binaries: list[Path]) -> dict[str, str]:
    output = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    libraries = dict(re.findall(r"(?m)^\s+([^\s/]+) => (/.*) \(0x", output))
    return {name: path for name, path in libraries.items() if not _SYSTEM_LIBRARY.match(name)}
