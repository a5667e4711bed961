subdir('core')
subdir('catalog')

test('folders', python, args: [files('folders.py'), meson.project_source_root()], suite: 'unit')
subdir('types')
