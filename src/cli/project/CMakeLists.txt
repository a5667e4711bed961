cmake_minimum_required(VERSION 3.18)

# A plain number keeps the PTX that gpuplug needs; "native", "all" and "-real" do not.
set(CMAKE_CUDA_ARCHITECTURES @ARCHITECTURE@ CACHE STRING "The GPUs to compile for")
project(app LANGUAGES CXX CUDA)
set(CMAKE_CUDA_STANDARD 17)

find_package(gpuplug 1.1 REQUIRED)
add_executable(app main.cu)
set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(app PRIVATE gpuplug::cudart)

# clangd cannot read nvcc's options, and the plugins are no part of this build, so it gets flags of
# its own. The file .clangd leads it to them.
find_package(CUDAToolkit REQUIRED)
get_filename_component(toolkit "${CUDAToolkit_BIN_DIR}" DIRECTORY)
get_target_property(gpuplug_headers gpuplug::gpuplug INTERFACE_INCLUDE_DIRECTORIES)
set(flags -xcuda -std=c++17 "--cuda-path=${toolkit}" --cuda-host-only --no-cuda-version-check
  -Wno-unknown-cuda-version -nocudalib "-I${gpuplug_headers}" -include gpuplug/device.cuh
  -Xclang -fcuda-allow-variadic-functions
  # Older versions of clang have texture headers that CUDA 12 no longer serves.
  -D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ "-idirafter${CMAKE_BINARY_DIR}/clangd")
file(WRITE "${CMAKE_BINARY_DIR}/clangd/texture_fetch_functions.h" "")
foreach(directory IN LISTS CUDAToolkit_INCLUDE_DIRS)
  list(APPEND flags "-isystem${directory}" "-isystem${directory}/cccl")
endforeach()
list(JOIN flags "\n" lines)
file(WRITE "${CMAKE_BINARY_DIR}/clangd/compile_flags.txt" "${lines}\n")
