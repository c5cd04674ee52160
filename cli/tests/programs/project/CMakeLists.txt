cmake_minimum_required(VERSION 3.18)
project(shapes LANGUAGES C CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(kernels STATIC src/area.cu src/sum.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "52;86" CUDA_STANDARD 17)

add_executable(shapes src/main.cpp src/expected.c)
target_compile_definitions(shapes PRIVATE SCALE=3)
target_link_libraries(shapes PRIVATE kernels CUDA::cudart)
