# Gives offpath::offpath (shared), offpath::static, offpath::plugin (headers only) and offpath::run.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/offpathTargets.cmake)
