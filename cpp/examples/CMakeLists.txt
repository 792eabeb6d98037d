# Builds against an installed offpath:
#
#   cmake -S cpp/examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(offpath_examples LANGUAGES C)
find_package(offpath REQUIRED)

add_executable(alerts alerts.c)
target_link_libraries(alerts PRIVATE offpath::offpath)

add_executable(alerts_static alerts.c)
target_link_libraries(alerts_static PRIVATE offpath::static)

add_library(speeding MODULE speeding.c)
target_link_libraries(speeding PRIVATE offpath::plugin m)
