find_package(OpenSSL REQUIRED COMPONENTS SSL)

weir_library(weir_client .)
target_link_libraries(weir_client PRIVATE Boost::json Boost::url OpenSSL::SSL Threads::Threads)
target_compile_features(weir_client PUBLIC cxx_std_20)
set_target_properties(weir_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)

pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
weir_library(weir_terminal terminal)
target_link_libraries(weir_terminal PUBLIC weir_client PRIVATE fmt::fmt PkgConfig::libedit)

# find_package(Weir) gives Weir::client.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Weir)
write_basic_package_version_file(WeirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS weir_client EXPORT WeirTargets COMPONENT client INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT WeirTargets NAMESPACE Weir:: DESTINATION ${package_folder} COMPONENT client)
install(FILES WeirConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/WeirConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT client)
install(FILES client.h json.h subscription.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weir COMPONENT client)
