find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)

weir_library(weir_server . auth http postgres websocket)
target_link_libraries(weir_server PUBLIC weir_executor PRIVATE Boost::headers Boost::json Boost::url OpenSSL::SSL absl::strings spdlog::spdlog)
include(embed.cmake)
include(web_files.cmake)

add_executable(weir)
weir_sources(weir cli)
target_link_libraries(weir PRIVATE weir_server weir_terminal CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB java_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/flink/*.java)
foreach(source IN LISTS java_sources)
  cmake_path(GET source FILENAME file_name)
  embed(${file_name} ${source})
endforeach()
offer_embedded(weir flink_client_files server/cli/flink_client.h)
