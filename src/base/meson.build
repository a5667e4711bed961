base_sources = files('change.c', 'error.c', 'file.c', 'options.c', 'sized.c', 'words.c')
