weir_library(weir_server .)
target_link_libraries(weir_server PUBLIC weir_executor PRIVATE Boost::headers Boost::json Boost::url spdlog::spdlog)
include(web_files.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(weir ${cli_sources})
target_link_libraries(weir PRIVATE weir_server weir_terminal CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
