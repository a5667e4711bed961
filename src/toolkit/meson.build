# Finds the CUDA toolkit to build with: NVIDIA's layout, or conda's, which keeps it under targets/.
cuda_root = get_option('cuda')
if cuda_root == ''
  cuda_root = run_command('sh', '-c', 'printf %s "$CUDA_HOME"', check: true).stdout()
endif
if cuda_root == ''
  nvcc_on_path = find_program('nvcc', required: false)
  cuda_root = nvcc_on_path.found() ? fs.parent(fs.parent(nvcc_on_path.full_path())) : '/usr/local/cuda'
endif

cuda_target = host_machine.cpu_family() == 'aarch64' ? 'sbsa-linux' : 'x86_64-linux'
cuda_include = ''
foreach candidate : [cuda_root / 'targets' / cuda_target, cuda_root]
  if cuda_include == '' and fs.is_file(candidate / 'include' / 'nvrtc.h')
    cuda_include = candidate / 'include'
    cuda_lib = fs.is_dir(candidate / 'lib64') ? candidate / 'lib64' : candidate / 'lib'
  endif
endforeach
if cuda_include == ''
  error('There is no CUDA toolkit in ' + cuda_root + '. Install CUDA 12.9 or 13, or point -Dcuda at it.')
endif

cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_include])
cuda_version = cc.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', dependencies: cuda_headers)
if cuda_version.to_int() < 12090
  error('gpuplug needs CUDA 12.9 or later. ' + cuda_root + ' has version ' + cuda_version + '.')
endif
nvrtc = cc.find_library('nvrtc', dirs: cuda_lib)
nvcc = find_program(cuda_root / 'bin' / 'nvcc', required: false)

add_project_arguments(
  '-DGP_VERSION="@0@"'.format(meson.project_version()),
  '-DGP_CUDA_ROOT="@0@"'.format(cuda_root),
  language: 'c')
