subdir('manifest')
subdir('socket')
subdir('code')
