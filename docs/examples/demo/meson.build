demo = executable('demo', 'demo.c', dependencies: [gpuplug_dep, glib, libm])
foreach device, how : devices
  test('example-demo-' + device, with_device, args: [demo, device],
    workdir: meson.project_source_root(), depends: helper_programs, kwargs: how)
endforeach

# What `./run demo` runs.
demo_script = find_program('demo.sh')
demo_arguments = [gpuplug_cli, demo]
demo_needs = [helper_programs]
if build_programs
  demo_arguments += [nvcc.full_path(), '-I', meson.project_source_root() / 'include', nvcc_link]
  demo_needs += nvcc_link_needs
  foreach device, how : devices
    test('example-demo-script-' + device, with_device,
      args: [demo_script.full_path(), demo_arguments], depends: demo_needs, kwargs: how)
  endforeach
endif
run_target('run-demo', command: [demo_script, demo_arguments], depends: demo_needs)
