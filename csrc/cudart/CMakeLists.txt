# libcudart.so.13: the CUDA runtime's entry points, which hand each call to fakecuda.cudart.
set(entry_points "${CMAKE_CURRENT_BINARY_DIR}/entry_points.c")
execute_process(
  COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" "${entry_points}"
  OUTPUT_VARIABLE cuda_headers
  COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  generate.py "${PROJECT_SOURCE_DIR}/fakecuda/cudart/_abi/header.py")

add_library(cudart_objects OBJECT bridge.c last_thread.c launch.c python.c registration.c "${entry_points}")
target_include_directories(cudart_objects PRIVATE .)
target_include_directories(cudart_objects SYSTEM PRIVATE "${cuda_headers}" ${Python_INCLUDE_DIRS})
target_compile_options(cudart_objects PRIVATE -O1 -Wall -Wno-deprecated-declarations -Wno-missing-braces)

function(add_cudart target folder)
  add_library(${target} MODULE $<TARGET_OBJECTS:cudart_objects>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME cudart SUFFIX .so.13 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  # nodelete: exit handlers and Python point into the library, so it must outlive a dlclose().
  target_link_options(${target} PRIVATE -pthread -Wl,-z,nodelete -Wl,-Bsymbolic-functions
    "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" ${ARGN})
  target_link_libraries(${target} PRIVATE m ${CMAKE_DL_LIBS})
  install(TARGETS ${target} DESTINATION "fakecuda/_native/${folder}")
endfunction()

# For programs that were linked against NVIDIA's library, and ask for it by name.
add_cudart(cudart_by_name by_name -Wl,-soname,libcudart.so.13)
# With no soname, a linker records the library's whole path. Programs then need no run path, whoever links them.
add_cudart(cudart_by_path by_path)
