weir_library(weir_server .)
target_link_libraries(weir_server PUBLIC weir_executor PRIVATE Boost::headers Boost::json Boost::url spdlog::spdlog)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(weir ${cli_sources})
target_link_libraries(weir PRIVATE weir_server weir_client CLI11::CLI11 spdlog::spdlog)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
