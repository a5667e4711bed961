# An ordinary interpreter cannot open a library that was built with a sanitizer.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

foreach way, how : {'torch': on_gpu, 'cupy': on_gpu, 'twin': on_cpu}
  test('example-python-' + way, with_device,
    args: [python.full_path(), files('arrays.py'),
      meson.project_build_root() / 'src' / 'libgpuplug.so', way],
    depends: helper_programs, kwargs: how)
endforeach
