# The bridge, which hands calls from C to Python, and a stub for each library that has a csrc/<name>/library.py.

# The shared library fakecuda/_native/<folder>/<file>; ARGN are its sources.
function(add_native_library target folder file)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME "${file}" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  # nodelete: exit handlers and Python point into the library, so it must outlive a dlclose().
  target_link_options(${target} PRIVATE -pthread -Wl,-z,nodelete -Wl,-Bsymbolic-functions)
  # Those in by_path have no soname, so a linker records their whole path. Programs then need no run path, whoever
  # links them, and the path must never change. Those in by_name are for programs linked against NVIDIA's libraries.
  if(folder STREQUAL by_name)
    target_link_options(${target} PRIVATE "-Wl,-soname,${file}")
  endif()
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  install(TARGETS ${target} DESTINATION "fakecuda/_native/${folder}")
endfunction()

function(read_json_list variable json key)
  string(JSON count LENGTH "${json}" ${key})
  foreach(position RANGE 1 ${count})
    math(EXPR index "${position} - 1")
    string(JSON item GET "${json}" ${key} ${index})
    list(APPEND items "${item}")
  endforeach()
  set(${variable} "${items}" PARENT_SCOPE)
endfunction()

function(add_stubs folder)
  get_filename_component(name "${folder}" NAME)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/generate.py"
            "\"${CMAKE_C_COMPILER}\" ${CMAKE_C_COMPILER_ARG1}" "${folder}" "${output}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    OUTPUT_VARIABLE description
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB inputs CONFIGURE_DEPENDS *.py "${folder}/*.py" "${folder}/*.h" "${folder}/*.in")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  read_json_list(sonames "${description}" sonames)
  read_json_list(includes "${description}" includes)
  string(JSON package GET "${description}" package)
  string(REPLACE . / package "${package}")
  list(TRANSFORM sonames PREPEND by_name/ OUTPUT_VARIABLE paths)
  string(JSON extends GET "${description}" extends)
  if(NOT extends)  # nothing is built against an earlier major version
    install(FILES "${output}/_declarations.py" DESTINATION "${package}")
    install(DIRECTORY "${output}/include" DESTINATION fakecuda/_native)
    list(GET sonames 0 linked)
    list(APPEND paths by_path/${linked})
  endif()

  read_json_list(sources "${description}" sources)
  list(TRANSFORM sources APPEND /*.c)
  file(GLOB own_sources CONFIGURE_DEPENDS ${sources})
  add_library(${name}_stub OBJECT stub.c "${output}/entry_points.c" ${own_sources})
  target_include_directories(${name}_stub PRIVATE .)
  target_include_directories(${name}_stub SYSTEM PRIVATE ${includes})
  target_compile_options(${name}_stub PRIVATE -O1 -Wall -Wno-deprecated-declarations -Wno-missing-braces)

  foreach(path IN LISTS paths)
    cmake_path(GET path PARENT_PATH variant)
    cmake_path(GET path FILENAME soname)
    add_native_library(${variant}_${soname} ${variant} ${soname} $<TARGET_OBJECTS:${name}_stub>)
    target_link_options(${variant}_${soname} PRIVATE "-Wl,--version-script=${output}/${soname}.map")
  endforeach()
endfunction()

add_native_library(bridge by_name libfakecuda_bridge.so.1 bridge.c last_thread.c python.c)
target_include_directories(bridge SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_options(bridge PRIVATE -O1 -Wall)
target_link_libraries(bridge PRIVATE m)

file(GLOB tables CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/csrc/*/library.py")
foreach(table IN LISTS tables)
  cmake_path(GET table PARENT_PATH folder)
  add_stubs("${folder}")
endforeach()
