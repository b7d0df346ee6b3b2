"""The archive's launcher and the CUDA image let the programs find NVIDIA's libraries."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from programs import SOURCE, run

GKE_DRIVER = "/usr/local/nvidia/lib64"
# Prints what the library of that name says, as CUDA would load the driver.
LOADER = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  puts(library ? dlsym(library, "place") : "nowhere");
}
"""


class LauncherTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        root = cls.folder / "an archive"
        for inner in "bin", "libexec/loader", "lib/bundled", "../host":
            (root / inner).mkdir(parents=True)
        cls.compile(LOADER, root / "libexec/program")
        loader = re.search(r"^\s*(/\S*/ld-\S+)", run("ldd", root / "libexec/program"), re.M)[1]
        (root / "libexec/loader/program").symlink_to(loader)
        cls.program = shutil.copy(SOURCE / "deploy/archive/launcher.sh", root / "bin/program")
        os.chmod(cls.program, 0o755)
        for place, files in (
            ("archive", [root / "lib/bundled/libboth.so"]),
            ("host", [cls.folder / "host/libboth.so", cls.folder / "host/libdriver.so"]),
        ):
            for file in files:
                cls.compile(f'char place[] = "{place}";', file, "-shared", "-fPIC")

    @staticmethod
    def compile(source, output, *flags):
        run(os.environ.get("CC", "cc"), "-x", "c", "-", "-o", output, *flags, input=source)

    def load(self, library, **variables):
        env = {"PATH": os.environ["PATH"]} | variables
        return run(self.program, library, env=env, cwd=self.folder / "host").strip()

    def test_a_driver_on_the_users_path_is_found(self):
        path = f"/missing:{self.folder}/host"
        self.assertEqual(self.load("libdriver.so", LD_LIBRARY_PATH=path), "host")

    def test_the_archives_own_libraries_come_first(self):
        self.assertEqual(self.load("libboth.so", LD_LIBRARY_PATH=f"{self.folder}/host"), "archive")

    def test_an_empty_path_does_not_stand_for_the_working_folder(self):
        self.assertEqual(self.load("libdriver.so"), "nowhere")
        self.assertEqual(self.load("libdriver.so", LD_LIBRARY_PATH=""), "nowhere")

    def test_it_looks_where_gke_mounts_the_driver(self):
        self.load("libdriver.so", LD_DEBUG="libs", LD_DEBUG_OUTPUT=f"{self.folder}/search")
        self.assertIn(GKE_DRIVER, "".join(f.read_text() for f in self.folder.glob("search.*")))


class ImageTest(unittest.TestCase):
    stage = re.search(
        r"AS runtime-cuda\n(.*?)\nFROM", (SOURCE / "deploy/Dockerfile").read_text(), re.S
    )[1]

    def test_it_looks_where_gke_mounts_the_driver(self):
        self.assertIn(GKE_DRIVER, re.search(r"LD_LIBRARY_PATH=(\S+)", self.stage)[1].split(":"))

    @unittest.skipUnless(os.environ.get("NVCC"), "this build has no CUDA")
    def test_it_takes_from_the_toolkit_the_cufft_that_the_server_loads(self):
        toolkit = Path(os.environ["NVCC"]).resolve().parents[1]
        if not (toolkit / "lib64/libcufft.so").exists():
            self.skipTest("this toolkit is not laid out as in NVIDIA's image")
        major = re.search(r"CUFFT_VER_MAJOR (\d+)", (toolkit / "include/cufft.h").read_text())[1]
        copied = [list(toolkit.glob(one)) for one in re.findall(r"/toolkit/(\S+)", self.stage)]
        self.assertNotIn([], copied)
        self.assertIn(f"libcufft.so.{major}", [file.name for files in copied for file in files])


if __name__ == "__main__":
    unittest.main()
