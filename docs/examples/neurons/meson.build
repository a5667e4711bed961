neurons = executable('neurons', 'main.cpp', dependencies: gpuplug_dep)
check_models = executable('check_models', 'check_models.cpp', dependencies: gpuplug_dep)
foreach device, how : devices
  test('example-neurons-' + device, with_device,
    args: [neurons, '--device', device, '--raster', meson.current_build_dir() / device + '.svg'],
    workdir: meson.current_source_dir(), depends: helper_programs, kwargs: how)
  test('example-neuron-models-' + device, with_device, args: [check_models, device],
    workdir: meson.current_source_dir(), depends: helper_programs, kwargs: how)
endforeach
