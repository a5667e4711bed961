test('manifest-corpus',
  executable('manifest-replay', 'replay.c', 'fuzz.c', dependencies: internal_dep),
  args: meson.current_source_dir() / 'corpus', suite: 'unit')

if cc.links('int LLVMFuzzerTestOneInput(void) { return 0; }', args: '-fsanitize=fuzzer', name: 'libFuzzer')
  executable('fuzz-manifest', 'fuzz.c', dependencies: internal_dep,
    c_args: '-fsanitize=fuzzer', link_args: '-fsanitize=fuzzer')
endif
