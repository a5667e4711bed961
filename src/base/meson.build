base_sources = files('change.c', 'error.c', 'file.c', 'options.c', 'sized.c', 'thread.c', 'words.c')
