cmake_minimum_required(VERSION 3.22)
project(keep_out LANGUAGES C)

find_path(OFFPATH_INCLUDE offpath/plugin.h HINTS ${PROJECT_SOURCE_DIR}/../../cpp/include
          NO_CMAKE_FIND_ROOT_PATH REQUIRED)

add_library(keep_out MODULE src/keep_out.c)
set_target_properties(keep_out PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_include_directories(keep_out PRIVATE ${OFFPATH_INCLUDE})
# Without contraction, every processor puts a point on the same side of an edge.
target_compile_options(keep_out PRIVATE -ffp-contract=off -Wall -Wextra)
install(TARGETS keep_out DESTINATION offpath_keep_out)
