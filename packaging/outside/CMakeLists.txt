cmake_minimum_required(VERSION 3.13)
project(outside C)

find_package(octodct 1.0 REQUIRED)
add_executable(outside outside.c)
target_link_libraries(outside PRIVATE octodct::octodct)
