# Finds the CUDA toolkit: NVIDIA's layout, or conda's, which keeps it under targets/.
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
  error('There is no CUDA toolkit in ' + cuda_root + '. Install CUDA 13, or point -Dcuda at it.')
endif

cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_include])
cuda_version = cc.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', dependencies: cuda_headers)
if cuda_version.to_int() < 13000
  error('gpuplug needs CUDA 13: an older nvJitLink cannot show the symbols of objects from ' +
        'nvcc. ' + cuda_root + ' has version ' + cuda_version + '.')
endif
nvrtc = cc.find_library('nvrtc', dirs: cuda_lib)
nvjitlink = cc.find_library('nvJitLink', dirs: cuda_lib)
assembler = find_program(cuda_root / 'bin' / 'ptxas')
nvcc = find_program(cuda_root / 'bin' / 'nvcc', required: false)

add_project_arguments(
  '-DGP_VERSION="@0@"'.format(meson.project_version()),
  '-DGP_CUDA_INCLUDE="@0@"'.format(cuda_include),
  '-DGP_CUDA_LIB="@0@"'.format(cuda_lib),
  '-DGP_CUDA_ASSEMBLER="@0@"'.format(assembler.full_path()),
  language: 'c')
