"""What `meson install` leaves: the library, its headers, and the files that find them."""

import re
import unittest

from user import STRICT, VERSION, Installation, UserTest, first_example, run


class Prefix(UserTest):
    def test_pkg_config_before_and_after_a_move(self) -> None:
        first = self.install()
        self.assertEqual(first.pkg_config("--modversion"), [VERSION])
        self.check_first_example(first.build(first_example(), self.new_directory()))
        moved = Installation(first.prefix.rename(self.new_directory() / "moved here"))
        self.check_first_example(moved.build(first_example(), self.new_directory()))
        self.assertIn(str(moved.prefix), run(moved.program, "info"))

    def test_soname_and_dependencies(self) -> None:
        libraries = self.install().libraries
        soname = f"libgpuplug.so.{VERSION.split('.')[0]}"
        dynamic = run("readelf", "--dynamic", libraries / "libgpuplug.so", LC_ALL="C")
        self.assertIn(f"Library soname: [{soname}]", dynamic)
        self.assertTrue((libraries / soname).exists())
        self.assertNotRegex(dynamic, r"NEEDED.*lib(cuda|nvrtc|nvJitLink|gio)")

    def test_exports_are_the_declarations(self) -> None:
        installation = self.install()
        declared = set()
        for header in (installation.prefix / "include" / "gpuplug").glob("*.h"):
            declared.update(re.findall(r"^PLUGIN_API[^(]*?(\w+)\(", header.read_text(), re.M))
        symbols = run("nm", "-D", "--defined-only", installation.libraries / "libgpuplug.so")
        rows = [line.split() for line in symbols.splitlines()]
        exported = {name.split("@")[0] for _, kind, name in rows if kind != "A"}
        self.assertIn("plugin_load", exported)
        self.assertEqual(exported, declared)
        self.assertEqual([name for name in exported if not name.startswith("plugin_")], [])

    def test_it_cannot_exit_print_or_synchronise(self) -> None:
        library = self.install().libraries / "libgpuplug.so"
        symbols = run("nm", "-D", "--undefined-only", library)
        imported = {line.split()[-1].split("@")[0] for line in symbols.splitlines()}
        self.assertIn("dlopen", imported)
        unwanted = "exit _exit signal sigaction printf fprintf puts perror g_print g_printerr"
        self.assertEqual(imported & set(unwanted.split()), set())
        self.assertIn(b"cuStreamSynchronize", library.read_bytes())
        self.assertNotIn(b"cuCtxSynchronize", library.read_bytes())

    def test_each_header_stands_alone(self) -> None:
        installation = self.install()
        include = installation.prefix / "include" / "gpuplug"
        flags = [*STRICT, "-pedantic", "-fsyntax-only", *installation.pkg_config("--cflags")]
        source = self.new_directory() / "source"
        headers = sorted([*include.glob("*.h"), *include.glob("*.hpp")])
        self.assertIn(include / "plugin.h", headers)
        for header in headers:
            source.write_text(f"#include <gpuplug/{header.name}>\n" * 2)
            with self.subTest(header=header.name):
                run("c++", "-std=c++17", "-x", "c++", source, *flags)
                if header.suffix == ".h":
                    run("cc", "-std=c11", "-x", "c", source, *flags)


if __name__ == "__main__":
    unittest.main()
