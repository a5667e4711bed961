demo = executable('demo', 'demo.c', dependencies: [gpuplug_dep, glib, libm])
foreach device, how : devices
  test('example-demo-' + device, with_device, args: [demo, device],
    workdir: meson.project_source_root(), depends: helper_programs, kwargs: how)
endforeach
