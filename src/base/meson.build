# The command is built from these too, so they need nothing else of the library's.
base_shared_sources = files('escape.c', 'number.c', 'path.c', 'scalar.c')
base_sources = base_shared_sources + files('change.c', 'containers.c', 'descriptor.c',
  'diagnostic.c', 'digest.c', 'error.c', 'file.c', 'fork.c', 'json.c',
  'lock.c', 'options.c', 'program_object.c', 'sized.c', 'snapshot.c', 'spans.c', 'thread.c', 'trace.c', 'words.c')
