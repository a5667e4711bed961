"""The last commit builds and works from a release tarball, and as a meson subproject."""

import os
import re
import shlex
import shutil
import sys
import unittest
from pathlib import Path

from user import CUDA, SOURCE, VERSION, Installation, UserTest, first_example, run

SKIPPED = 77

MESON_PROJECT = """
project('example', 'c')
executable('example', 'example.c', dependencies: dependency('gpuplug'))
"""

WRAP = f"""
[wrap-git]
url = {SOURCE.as_uri()}
revision = head

[provide]
dependency_names = gpuplug
"""


class Packaging(UserTest):
    def follow_the_readme(self, tree: Path, prefix: Path) -> None:
        """Installs as it says, with `prefix` for ~/.local, and runs what needs no GPU."""
        readme = (tree / "README.md").read_text(encoding="utf-8")
        (install,) = re.findall(r"(?m)^    (.*~/\.local.*)", readme)
        install = install.replace("~/.local", shlex.quote(str(prefix)))
        build = str(tree / "build")
        run("sh", "-c", install, cwd=tree, CUDA_HOME=str(CUDA), GPUPLUG_BUILD=build)
        (tree / "first.c").write_text(first_example())
        paths = {
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        }
        embedding = (tree / "docs" / "embedding.md").read_text(encoding="utf-8")
        uses = re.findall(r"(?m)^    ((?:gpuplug|cc) .*)", readme + embedding)
        self.assertEqual(len(uses), 2)
        for command in uses:
            self.assertIn("0.841", run("sh", "-c", command, cwd=tree, **paths), command)

    def test_tarball(self) -> None:
        work = self.new_directory()
        options = [f"-Dcuda={CUDA}", "-Dtests=disabled", "--buildtype=plain"]
        run("git", "clone", SOURCE, work / "clone")
        run("meson", "setup", *options, work / "dist", work / "clone")
        run("meson", "dist", "-C", work / "dist", "--no-tests", "--formats", "gztar")
        run("tar", "-xf", work / "dist" / "meson-dist" / f"gpuplug-{VERSION}.tar.gz", cwd=work)

        prefix = self.new_directory()
        unpacked = work / f"gpuplug-{VERSION}"
        self.follow_the_readme(unpacked, prefix)
        for tree in list(work.iterdir()):
            shutil.rmtree(tree)
        self.check_first_example(Installation(prefix).build(first_example(), work))

    def test_subproject(self) -> None:
        project = self.new_directory()
        (project / "meson.build").write_text(MESON_PROJECT)
        (project / "example.c").write_text(first_example())
        (project / "subprojects").mkdir()
        (project / "subprojects" / "gpuplug.wrap").write_text(WRAP)
        options = [f"-Dgpuplug:cuda={CUDA}", "--force-fallback-for=gpuplug", "--buildtype=plain"]
        run("meson", "setup", *options, "build", cwd=project)
        run("meson", "compile", "-C", "build", cwd=project)
        self.check_first_example(project / "build" / "example")


if __name__ == "__main__":
    if not (shutil.which("git") and (SOURCE / ".git").exists()):
        print("this test needs a git checkout")
        sys.exit(SKIPPED)
    unittest.main()
