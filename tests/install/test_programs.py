"""CUDA programs link with an installed gpuplug-cudart, and their calls go to it."""

import os
import re
import shutil
import unittest
from pathlib import Path

from cuda_program import KERNEL, MAIN, MESON_PROJECT, ProgramTest, needs_nvcc
from user import CUDA, Installation, run

CUDA_LIBRARIES = next(CUDA.glob("**/libcudadevrt.a"), CUDA).parent

# Each target gets the one object of its kind, since nvcc is slow.
CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(example CXX CUDA)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(gpuplug REQUIRED)

add_library(kernel OBJECT kernel.cu)
target_link_libraries(kernel PRIVATE gpuplug::cudart)
add_library(main OBJECT main.cpp)

foreach(runtime Static Shared)
  set(CMAKE_CUDA_RUNTIME_LIBRARY ${runtime})
  add_executable(with${runtime} $<TARGET_OBJECTS:main> $<TARGET_OBJECTS:kernel>)
  target_link_libraries(with${runtime} PRIVATE gpuplug::cudart)
endforeach()
unset(CMAKE_CUDA_RUNTIME_LIBRARY)

foreach(kind STATIC SHARED)
  add_library(${kind} ${kind} $<TARGET_OBJECTS:kernel>)
  target_link_libraries(${kind} PRIVATE gpuplug::cudart)
  add_executable(uses${kind} $<TARGET_OBJECTS:main>)
  target_link_libraries(uses${kind} PRIVATE ${kind})
endforeach()
set_target_properties(STATIC PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)
"""

OLDER_CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES OFF)
project(example CXX CUDA)
set(CMAKE_CXX_STANDARD 14)
set(CMAKE_CUDA_FLAGS -arch=sm_90)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
find_package(gpuplug REQUIRED)

add_library(by_flag OBJECT kernel.cu)
add_library(by_property OBJECT kernel.cu)
set_target_properties(by_property PROPERTIES CUDA_ARCHITECTURES "80-real;80-virtual")
target_link_libraries(by_flag PRIVATE gpuplug::cudart)
target_link_libraries(by_property PRIVATE gpuplug::cudart)
"""

needs_cmake = unittest.skipUnless(shutil.which("cmake"), "needs CMake")


@needs_nvcc
class Programs(ProgramTest):
    def setUp(self) -> None:
        moved = self.install().prefix.rename(self.new_directory() / "the prefix")
        self.installation = Installation(moved)
        self.project = self.new_directory() / "my project"
        self.project.mkdir()

    def run_in_project(self, *command: str | Path) -> str:
        return run(*command, cwd=self.project, **self.installation.environment())

    def write_sources(self) -> None:
        (self.project / "kernel.cu").write_text(KERNEL)
        (self.project / "main.cpp").write_text(MAIN)

    def flags(self, option: str) -> list[str]:
        return self.installation.pkg_config(option, package="gpuplug-cudart")

    def test_pkg_config(self) -> None:
        self.installation = self.install()  # nvcc splits the argument of -Xlinker at a space
        self.write_sources()
        nvcc, objects = ["nvcc", "-arch=sm_90"], ["main.o", "kernel.o"]
        self.run_in_project(*nvcc, "-dc", "kernel.cu", *self.flags("--cflags"))
        self.run_in_project("c++", "-c", "main.cpp")
        self.run_in_project(*nvcc, "-rdc=true", *objects, *self.flags("--libs"), "-o", "by_nvcc")
        self.check_is_wrapped(self.project / "by_nvcc")

        self.run_in_project(*nvcc, "-dlink", "kernel.o", "-o", "linked.o")
        link = ["c++", *objects, "linked.o"]
        cudart = [f"-L{CUDA_LIBRARIES}", "-lcudart_static"]
        self.run_in_project(*link, *self.flags("--libs"), *cudart, "-o", "by_host")
        self.check_is_wrapped(self.project / "by_host")

        with self.assertRaisesRegex(AssertionError, "undefined.*link_with_gpuplug_cudart"):
            self.run_in_project(*link, *self.installation.pkg_config("--libs"), *cudart)
        bare = [f"-L{self.installation.libraries}", "-lgpuplug-cudart", "-lgpuplug"]
        with self.assertRaisesRegex(AssertionError, "undefined.*pkg_config.*gpuplug_cudart"):
            self.run_in_project(*link, *bare, *cudart)

    @needs_cmake
    def test_cmake(self) -> None:
        self.write_sources()
        (self.project / "CMakeLists.txt").write_text(CMAKE_PROJECT)
        self.run_in_project("cmake", "-G", "Ninja", "-B", "build")
        self.run_in_project("cmake", "--build", "build")
        build = self.project / "build"
        for name in ("withStatic", "withShared", "usesSTATIC"):
            with self.subTest(name):
                self.check_is_wrapped(build / name)
        self.check_is_wrapped(build / "libSHARED.so", run_by=build / "usesSHARED")
        self.assertIn("code=lto_90", (build / "build.ninja").read_text())
        self.assertIn("libcudart.so", run("readelf", "--dynamic", build / "withShared"))

    @needs_cmake
    def test_an_older_cmake_project_gets_lto_ir_and_is_told_the_standard(self) -> None:
        self.write_sources()
        (self.project / "CMakeLists.txt").write_text(OLDER_CMAKE_PROJECT)
        self.run_in_project("cmake", "-G", "Ninja", "-B", "build")
        for target, numbers in {"by_flag": ["90"], "by_property": ["80", "90"]}.items():
            command = self.run_in_project("ninja", "-C", "build", "-t", "commands", target)
            self.assertEqual(re.findall(r"code=lto_(\d+)", command), numbers)
        with self.assertRaisesRegex(AssertionError, "needs C..17.*CUDA_STANDARD"):
            self.run_in_project("ninja", "-C", "build", "by_flag")

    def test_meson(self) -> None:
        self.installation = self.install()  # meson 1.0 misquotes a path with a space for nvcc
        self.write_sources()
        (self.project / "meson.build").write_text(MESON_PROJECT)
        self.run_in_project("meson", "setup", "build")
        self.run_in_project("meson", "compile", "-C", "build")
        self.check_is_wrapped(self.project / "build" / "program")

    @needs_cmake
    def test_the_project_of_gpuplug_init(self) -> None:
        self.run_in_project("gpuplug", "init", ".")
        self.run_in_project("cmake", "-B", "build")
        self.run_in_project("cmake", "--build", "build")
        self.check_calls(self.project / "build" / "app")
        self.assertIn(
            "shape/shape", self.run_in_project("gpuplug", "check", "build/app", "plugins")
        )

        (place,) = re.findall(r"CompilationDatabase: (.*)", (self.project / ".clangd").read_text())
        flags = (self.project / place / "compile_flags.txt").read_text().splitlines()
        folders = [Path(re.sub("^-(I|isystem)", "", f)) for f in flags if re.match("-[Ii]", f)]
        for header in ("gpuplug/cudart.h", "cuda_runtime.h", "thrust/sort.h"):
            self.assertTrue(any((folder / header).exists() for folder in folders), header)

        if "device 0" in self.run_in_project("gpuplug", "info") or os.getenv("GPUPLUG_REQUIRE_GPU"):
            self.assertEqual(self.run_in_project("build/app", "1"), "0 1 4 9 16\n")


if __name__ == "__main__":
    unittest.main()
