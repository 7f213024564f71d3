"""A network namespace that has nothing but loopback."""

import subprocess
from contextlib import contextmanager

from tests.servers import run_process
from tests.support import find_program, skip_or_fail


@contextmanager
def open_network_namespace():
    """Yield the prefix of a command that runs in the namespace, whose host name is localhost."""
    setup = f"{find_program('ip', '/usr/sbin')} link set lo up && hostname localhost && echo ready"
    command = [find_program("unshare"), "--net", "--uts", "sh", "-c", f"{setup} && sleep infinity"]
    with run_process(command, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            skip_or_fail("this user cannot make a network namespace")
        yield [find_program("nsenter"), f"--target={process.pid}", "--net", "--uts"]
