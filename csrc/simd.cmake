# The library `simd`: the generated lane loops and the SIMD primitives, built for each CPU level.

set(generated "${PROJECT_BINARY_DIR}/generated")
file(GLOB families CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/instructions/*.py")
file(GLOB lane_headers CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/lanes/*.h")
set(lane_sources "${generated}/lane_index.c")
foreach(family IN LISTS families)
  get_filename_component(name "${family}" NAME_WE)
  list(APPEND lane_sources "${generated}/lanes_${name}.c")
endforeach()

add_custom_command(
  OUTPUT ${lane_sources} "${generated}/entries.py"
  COMMAND Python::Interpreter -B "${CMAKE_CURRENT_LIST_DIR}/generate.py" "${generated}"
  DEPENDS ${families} ${lane_headers} "${CMAKE_CURRENT_LIST_DIR}/generate.py" fakecuda/_ptx/spelling.py
  VERBATIM)
add_custom_target(generate_lanes DEPENDS "${generated}/entries.py")
install(FILES "${generated}/entries.py" DESTINATION fakecuda/_ptx)

add_library(simd STATIC "${CMAKE_CURRENT_LIST_DIR}/simd/dispatch.c")
target_include_directories(simd PRIVATE "${CMAKE_CURRENT_LIST_DIR}")

# No contraction and no fast math: every level must give the same bits.
function(add_cpu_level level)
  add_library(simd_${level} OBJECT ${lane_sources} "${CMAKE_CURRENT_LIST_DIR}/simd/level.c"
              "${CMAKE_CURRENT_LIST_DIR}/simd/warpgroup_products.c")
  add_dependencies(simd_${level} generate_lanes)
  target_include_directories(simd_${level} PRIVATE "${CMAKE_CURRENT_LIST_DIR}")
  target_compile_definitions(simd_${level} PRIVATE LEVEL=${level})
  target_compile_options(simd_${level} PRIVATE -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math -fwrapv
                         -fno-strict-aliasing -fno-stack-protector ${ARGN})
  target_sources(simd PRIVATE $<TARGET_OBJECTS:simd_${level}>)
endfunction()

add_cpu_level(baseline -DBASELINE)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -mpopcnt)
  add_cpu_level(avx2 ${avx2})
  add_cpu_level(avx512 ${avx2} -mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()
