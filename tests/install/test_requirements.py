"""`meson setup` refuses a system that lacks what the manual asks for, and says what."""

import unittest

from user import CUDA, SOURCE, UserTest, run


class Requirements(UserTest):
    def test_an_old_glibc_is_refused(self) -> None:
        """The macro renames the function in <spawn.h> to one that the C library does not have."""
        work = self.new_directory()
        (work / "spawn.h").write_text(
            "#define posix_spawn_file_actions_addclosefrom_np absent_before_2_34\n"
            "#include_next <spawn.h>\n"
        )
        with self.assertRaisesRegex(AssertionError, r"ERROR: .*needs glibc 2\.34"):
            run("meson", "setup", f"-Dcuda={CUDA}", work / "build", SOURCE, CFLAGS=f"-I{work}")


if __name__ == "__main__":
    unittest.main()
