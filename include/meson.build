public_include = include_directories('.')
install_subdir('gpuplug', install_dir: get_option('includedir'))
