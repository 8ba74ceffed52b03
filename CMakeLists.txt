cmake_minimum_required(VERSION 3.21...3.31)
project(fakecuda LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(SANITIZE)
  add_compile_options(-g1 -fsanitize=${SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SANITIZE})
endif()

# Turns a C file that Cython wrote into the extension module fakecuda/<folder>/<name>; ARGN are libraries to link.
function(add_extension target generated folder name)
  Python_add_library(${target} MODULE WITH_SOABI "${generated}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/csrc")
  target_compile_options(${target} PRIVATE -O2 -ffp-contract=off -fno-strict-aliasing -fwrapv -fno-stack-protector)
  target_link_libraries(${target} PRIVATE m Threads::Threads ${ARGN})
  install(TARGETS ${target} DESTINATION "fakecuda/${folder}")
endfunction()

# One copy of Cython's memoryview code serves all modules, which keeps the build and the import short.
set(support "${PROJECT_BINARY_DIR}/_memoryviews.c")
add_custom_command(OUTPUT "${support}" COMMAND Python::Interpreter -m cython "--generate-shared=${support}" VERBATIM)
add_extension(cython_memoryviews "${support}" . _memoryviews)

# Builds fakecuda/<folder>/<name>.pyx into an extension module beside it; ARGN are libraries to link.
function(add_cython_module folder name)
  string(REPLACE "/" "_" target "cython_${folder}_${name}")
  set(source "fakecuda/${folder}/${name}.pyx")
  set(generated "${PROJECT_BINARY_DIR}/${target}.c")
  add_custom_command(
    OUTPUT "${generated}"
    COMMAND Python::Interpreter -m cython -3 -M -I . "${source}" -o "${generated}" --shared=fakecuda._memoryviews
            -X boundscheck=False,wraparound=False,initializedcheck=False,cdivision=True,auto_pickle=False
    COMMAND Python::Interpreter csrc/absolute_depfile.py "${generated}"
    DEPENDS "${PROJECT_SOURCE_DIR}/${source}"
    DEPFILE "${generated}.dep"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    VERBATIM)
  add_extension(${target} "${generated}" ${folder} ${name} ${ARGN})
  # Handlers are specialised by inlining functions with constant arguments.
  # A vector load of fields that were just stored one by one would stall.
  target_compile_options(${target} PRIVATE --param=max-inline-insns-single=1000 --param=inline-unit-growth=400
                         -fno-tree-slp-vectorize -Wno-unused-command-line-argument)
endfunction()

add_subdirectory(csrc/bridge)

foreach(real float double)
  add_library(${real}_array_loops OBJECT csrc/shortcuts/loops.c)
  target_compile_definitions(${real}_array_loops PRIVATE REAL=${real} TABLE=${real}_loops)
endforeach()
add_library(other_array_loops OBJECT csrc/shortcuts/comparisons.c csrc/shortcuts/casts.c)
foreach(group float double other)
  target_compile_options(${group}_array_loops PRIVATE -O3 -ffp-contract=off -fno-trapping-math -fno-math-errno)
endforeach()
add_cython_module(_shortcuts loops float_array_loops double_array_loops other_array_loops)

include(csrc/simd.cmake)
add_cython_module(_executor cpu simd)
add_cython_module(_executor/hopper warpgroups simd)
target_compile_options(cython__executor_hopper_warpgroups PRIVATE -O3)
add_cython_module(_executor/hopper float8_products simd)
add_cython_module(_checker/reporting exit_status)
add_cython_module(_runtime/memory host_access)
add_cython_module(_clients/pytorch mutex)

# Builds every module of fakecuda/<folder> that needs no library; ARGN are options for the C compiler.
function(add_cython_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS "fakecuda/${folder}/*.pyx")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    string(REPLACE "/" "_" target "cython_${folder}_${name}")
    if(NOT TARGET ${target})
      add_cython_module(${folder} ${name})
      target_compile_options(${target} PRIVATE ${ARGN})
    endif()
  endforeach()
endfunction()

add_cython_folder(_executor)
add_cython_folder(_executor/asynchrony -O3)
foreach(folder hopper instructions memory scheduling state textures)
  add_cython_folder(_executor/${folder})
endforeach()
add_cython_folder(_checker/handlers -O3)
add_cython_folder(_checker/shadow -O3)
add_cython_folder(_profiler/probes -O3)
add_cython_folder(_clients/cupy_arrays -O1)
