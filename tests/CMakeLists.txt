find_package(benchmark REQUIRED)
find_package(GTest REQUIRED)

weir_library(weir_test_support support)
target_link_libraries(weir_test_support PUBLIC weir_server weir_terminal Boost::json GTest::gmock RocksDB::rocksdb-shared
                      SQLite::SQLite3 ZLIB::ZLIB PkgConfig::highway)

# One program a folder.
foreach(room IN ITEMS client parser planner executor server property sql fuzz)
  add_executable(${room}_tests)
  weir_sources(${room}_tests ${room})
  target_link_libraries(${room}_tests PRIVATE weir_test_support GTest::gmock_main)
  # Their own speed does not matter, and they compile in half the time.
  target_compile_options(${room}_tests PRIVATE -O0)
  # Each runs in two halves, so that a slow one keeps two cores busy.
  foreach(half IN ITEMS 0 1)
    add_test(NAME ${room}_${half} COMMAND ${room}_tests --gtest_brief=1 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${room})
    set_tests_properties(${room}_${half} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${half}")
  endforeach()
endforeach()

find_package(PostgreSQL REQUIRED)
target_link_libraries(server_tests PRIVATE PostgreSQL::PostgreSQL)

add_custom_target(threaded_tests DEPENDS executor_tests server_tests)

# The fuzzer has the same targets. Without WEIR_FUZZ its entry is only compiled, for the linter.
target_compile_definitions(fuzz_tests PRIVATE WEIR_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
add_library(fuzz_entry OBJECT fuzz/libfuzzer/entry.cpp)
target_include_directories(fuzz_entry PRIVATE ${PROJECT_SOURCE_DIR})
if(WEIR_FUZZ)
  file(GLOB targets CONFIGURE_DEPENDS fuzz/*_target.cpp fuzz/*_targets.cpp)
  add_executable(weir_fuzz ${targets})
  target_compile_definitions(weir_fuzz PRIVATE WEIR_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(weir_fuzz PRIVATE fuzz_entry weir_test_support -fsanitize=fuzzer)
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(weir_bench ${bench_sources})
target_link_libraries(weir_bench PRIVATE weir_executor)

add_executable(weir_load)
weir_sources(weir_load bench/load)
target_link_libraries(weir_load PRIVATE weir_test_support)

add_executable(weir_kernels bench/kernels/kernels.cpp bench/load/clicks.cpp)
target_link_libraries(weir_kernels PRIVATE weir_executor benchmark::benchmark_main)

set(environment WEIR=$<TARGET_FILE:weir> WEIR_SANITIZE=${WEIR_SANITIZE}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/e2e:${CMAKE_CURRENT_SOURCE_DIR}/releases:${PROJECT_SOURCE_DIR}/examples/ad_pipeline)

# Debian's Python comes first, because it is the one that has python3-websocket.
find_program(WEIR_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS end_to_end_tests)
  cmake_path(GET script STEM name)
  add_test(NAME e2e_${name} COMMAND ${WEIR_PYTHON} -B ${script})
  set_tests_properties(e2e_${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endforeach()
# These run only when they are asked for, by ./run test-services. A missing service skips a test, but fails it in CI.
file(GLOB service_tests CONFIGURE_DEPENDS services/test_*.py)
foreach(script IN LISTS service_tests)
  cmake_path(GET script STEM name)
  set(python ${WEIR_PYTHON})
  if(name MATCHES "parquet|postgres|python")
    # Debian's Python packages are missing or too old for these, so CONDA_PYTHON can name a Python that has them.
    set(python sh -c [[exec "${CONDA_PYTHON:-$0}" "$@"]] ${WEIR_PYTHON})
  endif()
  add_test(NAME services_${name} CONFIGURATIONS services COMMAND ${python} -B ${script})
  set_tests_properties(services_${name} PROPERTIES LABELS services SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()
file(GLOB javascript_tests CONFIGURE_DEPENDS js/*.test.mjs)
foreach(script IN LISTS javascript_tests)
  cmake_path(GET script STEM name)
  add_test(NAME js_${name} COMMAND node ${script})
  set_tests_properties(js_${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

# The example is built by a test against the installed client. Here it is only compiled, for the linter.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client ${CMAKE_CURRENT_BINARY_DIR}/weir SYMBOLIC)
add_library(cpp_client_example OBJECT ${PROJECT_SOURCE_DIR}/examples/cpp_client/tally.cpp)
target_include_directories(cpp_client_example PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME include_direction COMMAND ${WEIR_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/include_direction.py)

get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT 1800)
# ./run torture and ./run sanitize make these take many times as long.
set_tests_properties(property_0 property_1 PROPERTIES TIMEOUT 7200)
