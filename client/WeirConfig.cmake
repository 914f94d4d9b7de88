include(CMakeFindDependencyMacro)
find_dependency(Boost 1.81 CONFIG COMPONENTS json url)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/WeirTargets.cmake)
