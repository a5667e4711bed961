subdir('core')
subdir('catalog')
