# The manifest names forces.o beside it, so this example runs in the build tree, on copies.
particle_files = [custom_target('particle-forces',
  input: 'forces.cu',
  output: 'forces.o',
  depfile: 'forces.d',
  command: [nvcc, '-dc', '-std=c++17', '-I', meson.project_source_root() / 'include',
    '-gencode=arch=compute_90,code=sm_90', '-gencode=arch=compute_75,code=compute_75',
    '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true)]
foreach file : ['plugins.yaml', 'particles.h', 'lennard_jones.cu', 'morse.cu']
  particle_files += fs.copyfile(file)
endforeach

kernel_examples += [{
  'name': 'particles',
  'program': executable('particles', 'main.cpp', dependencies: [gpuplug_dep, cudart]),
  'directory': meson.current_build_dir(),
  'files': particle_files,
}]
