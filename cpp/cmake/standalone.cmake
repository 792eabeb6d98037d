# liboffpath and offpath-run: what is built without Python.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(offpath_plugin INTERFACE)
target_include_directories(offpath_plugin INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(offpath_api OBJECT api/listing.cpp api/model.cpp api/monitor.cpp)
target_include_directories(offpath_api PRIVATE include src)

# The core's archive is the static library. A project in C alone must be told of the C++ runtime.
target_sources(offpath_core PRIVATE $<TARGET_OBJECTS:offpath_api>)
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
target_link_libraries(offpath_core INTERFACE offpath_plugin "$<$<LINK_LANGUAGE:C>:${runtime}>")

add_library(offpath SHARED $<TARGET_OBJECTS:offpath_api>)
target_link_libraries(offpath PUBLIC offpath_plugin PRIVATE offpath_core)
# It rises whenever a struct of offpath.h grows, so that a program never meets another layout.
set_target_properties(offpath PROPERTIES SOVERSION 2)

add_executable(offpath_run run/arguments.cpp run/main.cpp)
target_link_libraries(offpath_run PRIVATE offpath_core)

foreach(target offpath_api offpath_run)
  target_compile_definitions(${target} PRIVATE OFFPATH_VERSION="${PROJECT_VERSION}")
endforeach()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(offpath PRIVATE LINKER:--gc-sections
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
  # One file to copy to a device, which also starts sooner.
  target_link_options(offpath_run PRIVATE LINKER:--gc-sections -static-libstdc++ -static-libgcc)
endif()

set_target_properties(offpath_core PROPERTIES OUTPUT_NAME offpath EXPORT_NAME static)
set_target_properties(offpath_plugin PROPERTIES EXPORT_NAME plugin)
set_target_properties(offpath_run PROPERTIES OUTPUT_NAME offpath-run EXPORT_NAME run)
set_target_properties(offpath offpath_core offpath_run PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_library(offpath::offpath ALIAS offpath)
add_library(offpath::static ALIAS offpath_core)
add_library(offpath::plugin ALIAS offpath_plugin)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/offpath)
write_basic_package_version_file(offpathConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS offpath offpath_core offpath_plugin offpath_run EXPORT offpathTargets)
install(DIRECTORY include/offpath TYPE INCLUDE)
install(EXPORT offpathTargets NAMESPACE offpath:: DESTINATION ${package})
install(FILES cmake/offpathConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/offpathConfigVersion.cmake
        DESTINATION ${package})
