subdir('core')
subdir('catalog')
subdir('fatbin')

test('folders', python, args: [files('folders.py'), meson.project_source_root()], suite: 'unit')
subdir('types')
