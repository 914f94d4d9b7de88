cmake_minimum_required(VERSION 3.25)
project(Tally LANGUAGES CXX)

find_package(Weir REQUIRED)
add_executable(tally tally.cpp)
target_link_libraries(tally PRIVATE Weir::client)
