"""Docker, or else buildah, behind one interface."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cbtext_spark.spark.jars import get_cache_directory
from tests.support import ROOT, find_program

DOCKERFILE = ROOT / "docker/Dockerfile"
IMAGE = "cbtext-spark-test"
_BASE_PACKAGES = """ca-certificates netbase tzdata libsqlite3-0 libffi8 libreadline8 libncursesw6
    libexpat1 libgdbm6""".split()


def find_engine():
    has_docker = shutil.which("docker") and not _run_quietly(["docker", "info"]).returncode
    return Docker() if has_docker else Buildah()


def _run_quietly(command):
    return subprocess.run(command, capture_output=True, text=True)


def _read_output(command):
    process = _run_quietly(command)
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    return process.stdout.strip()


class Docker:
    def build_image(self):
        _read_output(["docker", "build", "-f", DOCKERFILE, "-t", IMAGE, ROOT])

    def measure_size(self):
        command = ["docker", "run", "--rm", "--user=0", "--entrypoint=du", IMAGE, "-sbx", "/"]
        return int(_read_output(command).split()[0])

    def run_container(self, user, directory, *arguments):
        options = ["--rm", "--network=none", f"--user={user}", f"--volume={directory}:/data"]
        return _run_quietly(["docker", "run", *options, IMAGE, *arguments])


class Buildah:
    """Builds on a stand-in for the base image, so that no registry is needed. It must run as root."""

    def __init__(self):
        store = get_cache_directory() / "buildah"
        self.command = [find_program("buildah"), "--storage-driver=overlay"]
        self.command += [f"--root={store}/root", f"--runroot={store}/run"]

    def _call(self, *arguments):
        return _read_output([*self.command, *arguments])

    def build_image(self):
        base = "docker.io/library/" + DOCKERFILE.read_text().split("FROM ")[1].split()[0]
        if _run_quietly([*self.command, "inspect", base]).returncode:
            self._build_base(base)
        options = ["--isolation=chroot", "--pull-never", "--layers"]
        self._call("build", *options, "-f", DOCKERFILE, "-t", IMAGE, ROOT)
        # Each build leaves 2 GB of layers in the store, and a container that holds them.
        self._call("rm", "--all")
        self._call("rmi", "--prune")
        self.container = self._call("from", "--pull-never", IMAGE)

    def _build_base(self, name):
        """Commit a minimal Debian with this machine's Python, and its settings for apt and pip."""
        with TemporaryDirectory() as directory:
            root = Path(directory)
            targets = ["apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian"]
            mirror = _read_output(targets).split()[0]
            options = ["--variant=minbase", f"--include={','.join(_BASE_PACKAGES)}"]
            _read_output(
                [find_program("debootstrap", "/usr/sbin"), *options, "bookworm", root, mirror]
            )
            for cache in (
                "var/cache/apt",
                "var/lib/apt/lists",
                "usr/share/doc",
                "usr/share/locale",
            ):
                shutil.rmtree(root / cache)
            (root / "etc/apt/apt.conf.d/no-cache").write_text(
                'Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache ""; APT::Keep-Downloaded-Packages "false";'
            )
            omitted = shutil.ignore_patterns("test", "site-packages", "share", "*.a", "__pycache__")
            shutil.copytree(sys.base_prefix, root / "usr/local", True, omitted, dirs_exist_ok=True)
            # As in the official image: no debugging symbols, and no manuals from later packages.
            binaries = [
                *root.glob("usr/local/*/*python3.14*"),
                *root.glob("usr/local/**/lib-dynload/*"),
            ]
            _run_quietly(["strip", "--strip-debug", *binaries])
            (root / "etc/dpkg/dpkg.cfg.d/slim").write_text(
                "".join(f"path-exclude /usr/share/{name}/*\n" for name in ("doc", "man", "locale"))
            )
            for path in map(Path, ("/usr/local/share/ca-certificates", "/etc/pip.conf")):
                if path.exists():
                    subprocess.run(["cp", "-r", "--parents", path, root], check=True)
            _read_output(["chroot", root, "sh", "-c", "update-ca-certificates && ldconfig"])
            container = self._call("from", "scratch")
            self._call("add", container, root, "/")
        variables = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
        variables["PIP_CERT"] = "/etc/ssl/certs/ca-certificates.crt"
        variables |= {k: os.environ[k] for k in ("PIP_INDEX_URL",) if k in os.environ}
        self._call(
            "config", *(f"--env={key}={value}" for key, value in variables.items()), container
        )
        self._call("commit", "--rm", container, name)

    def measure_size(self):
        return int(_read_output(["du", "-sb", self._call("mount", self.container)]).split()[0])

    def run_container(self, user, directory, *arguments):
        entrypoint = json.loads(self._call("inspect", IMAGE))["OCIv1"]["config"]["Entrypoint"]
        options = ["--isolation=chroot", f"--user={user}", f"--volume={directory}:/data"]
        command = [*self.command, "run", *options, self.container, "--", *entrypoint, *arguments]
        return _run_quietly(
            ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]
        )
