cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(weft 0.1 REQUIRED)

add_executable(shared program.c sum.c)
target_link_libraries(shared weft::weft)

add_executable(static program.c sum.c)
target_link_libraries(static weft::static)
