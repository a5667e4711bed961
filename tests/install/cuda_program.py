"""A CUDA program for gpuplug-cudart, and how to tell that it was linked as it should be."""

import re
import unittest
from pathlib import Path

from user import CUDA, UserTest, run

needs_nvcc = unittest.skipUnless((CUDA / "bin" / "nvcc").exists(), "needs nvcc")

# Only a library that saw the program's kernels being registered goes on to look for a GPU.
KERNEL = """
#include <gpuplug/cudart.h>

__global__ void apply(float (*f)(float), float *x) { *x = f(*x); }

const char *start() {
    plugin_runtime *runtime = nullptr;
    const plugin_status status = plugin_program_runtime(nullptr, &runtime, nullptr);
    if (status == PLUGIN_OK)
        apply<<<1, 1>>>(nullptr, nullptr);
    return status == PLUGIN_ERROR_NO_DEVICE ? "registered" : plugin_status_name(status);
}
"""

MAIN = """
#include <cstdio>
const char *start();
int main() { std::puts(start()); }
"""

MESON_PROJECT = """
project('example', 'cpp', 'cuda', default_options: ['buildtype=release'])
gpuplug = dependency('gpuplug-cudart')
executable('program', 'main.cpp', 'kernel.cu', dependencies: gpuplug,
  cuda_args: ['-rdc=true', '-arch=sm_90', gpuplug.get_variable('inlining_flag').format(90)],
  link_args: ['-arch=sm_90'])
"""


class ProgramTest(UserTest):
    def check_calls(self, file: Path) -> None:
        """The code that nvcc made for a launch calls the library's wrapper."""
        code = run("objdump", "--disassemble", "--no-show-raw-insn", file, LC_ALL="C")
        stubs = re.findall(r"(?s)<\w*__device_stub_\w+>:\n.*?\n\n", code)
        self.assertTrue(stubs)
        self.assertRegex(code, r"\t(call|jmp|bl?)\s.*<__wrap___cudaLaunchKernel>")
        self.assertNotRegex("".join(stubs), r"<__cudaLaunchKernel[>@]")

    def check_is_wrapped(self, file: Path, run_by: Path | None = None) -> None:
        self.check_calls(file)
        self.assertEqual(run(run_by or file, CUDA_VISIBLE_DEVICES=""), "registered\n")
