"""Compilers and build systems find an installed gpuplug, and so do the programs that they make."""

import re
import shutil
import unittest
from pathlib import Path

from user import CUDA, VERSION, UserTest, first_example, run

NVCC = CUDA / "bin" / "nvcc"

CUDA_PROGRAM = """
#include <gpuplug/plugin.h>
#include <stdio.h>
__global__ void kernel() {}
int main() { puts(plugin_version()); }
"""

CMAKE_PACKAGE = f"""
find_package(gpuplug {VERSION} REQUIRED)
target_link_libraries(example PRIVATE gpuplug::gpuplug)
"""

# CMake's own run path would hide the loss of the one from gpuplug.pc.
CMAKE_PKG_CONFIG = """
set_target_properties(example PROPERTIES SKIP_BUILD_RPATH ON)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GPUPLUG REQUIRED IMPORTED_TARGET gpuplug)
target_link_libraries(example PRIVATE PkgConfig::GPUPLUG)
"""

MESON_PROJECT = """
project('example', 'c')
executable('example', 'example.c', dependencies: dependency('gpuplug'), install: true)
"""

needs_cmake = unittest.skipUnless(shutil.which("cmake"), "needs CMake")


class Consumers(UserTest):
    def setUp(self) -> None:
        self.installation = self.install()
        self.project = self.new_directory()
        (self.project / "example.c").write_text(first_example())

    def run_in_project(self, *command: str | Path) -> str:
        return run(*command, cwd=self.project, **self.installation.environment())

    def check_finds_the_library(self, program: Path) -> None:
        (found,) = re.findall(r"libgpuplug\S* => (.*) \(", run("ldd", program))
        self.assertEqual(Path(found).resolve().parent, self.installation.libraries.resolve())

    def compile(self, compiler: str | Path, source: str) -> Path:
        flags = self.installation.pkg_config("--cflags", "--libs")
        self.run_in_project(compiler, source, *flags)
        return self.project / "a.out"

    def build_with_cmake(self, commands: str) -> Path:
        (self.project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(example C)\n"
            f"add_executable(example example.c)\n{commands}"
        )
        prefix = f"-DCMAKE_PREFIX_PATH={self.installation.prefix}"
        self.run_in_project("cmake", "-G", "Ninja", "-B", "build", prefix)
        self.run_in_project("cmake", "--build", "build")
        return self.project / "build" / "example"

    @unittest.skipUnless(NVCC.exists(), "needs nvcc")
    def test_nvcc(self) -> None:
        (self.project / "example.cu").write_text(CUDA_PROGRAM)
        self.assertEqual(run(self.compile(NVCC, "example.cu")), f"{VERSION}\n")
        self.check_finds_the_library(self.project / "a.out")

    @unittest.skipUnless(shutil.which("clang"), "needs clang")
    def test_clang(self) -> None:
        self.check_finds_the_library(self.compile("clang", "example.c"))

    def test_meson(self) -> None:
        (self.project / "meson.build").write_text(MESON_PROJECT)
        self.run_in_project("meson", "setup", f"--prefix={self.project}", "build")
        self.run_in_project("meson", "install", "-C", "build")
        self.check_finds_the_library(self.project / "build" / "example")
        self.check_finds_the_library(self.project / "bin" / "example")

    @needs_cmake
    def test_cmake(self) -> None:
        self.check_first_example(self.build_with_cmake(CMAKE_PACKAGE))

    @needs_cmake
    def test_cmake_with_pkg_config(self) -> None:
        self.check_finds_the_library(self.build_with_cmake(CMAKE_PKG_CONFIG))

    @needs_cmake
    def test_cmake_versions(self) -> None:
        major, minor, patch = map(int, VERSION.split("."))
        later = f"{major}.{minor}.{patch + 1}"
        accepted = ["", "0.1", "1", VERSION, f"{VERSION} EXACT", f"{VERSION}.0 EXACT"]
        accepted += [f"0.1...{VERSION}", f"{VERSION}...{VERSION}", f"{VERSION}...<{later}"]
        refused = [later, f"{major + 1}", "0.1 EXACT", f"{later} EXACT", f"{later}...{major + 1}"]
        refused += ["0.1...0.9", f"0.1...<{VERSION}", "0...0"]
        lines = ["cmake_minimum_required(VERSION 3.19)", "project(example NONE)"]
        for request in accepted + refused:
            lines += [
                f'set(gpuplug_DIR "{self.installation.libraries}/cmake/gpuplug")',
                f"find_package(gpuplug {request} QUIET NO_DEFAULT_PATH)",
                f'message(STATUS "[{request}] ${{gpuplug_FOUND}}")',
            ]
        (self.project / "CMakeLists.txt").write_text("\n".join(lines))
        output = self.run_in_project("cmake", "-G", "Ninja", "-B", "build")
        self.assertEqual(re.findall(r"\[(.*)\] 1", output), accepted)
        self.assertEqual(re.findall(r"\[(.*)\] 0", output), refused)


if __name__ == "__main__":
    unittest.main()
