cmake_minimum_required(VERSION 3.13)
project(timed C)
find_package(TAU 0.1 REQUIRED)

add_executable(shared timed.c)
target_link_libraries(shared TAU::tau)
add_executable(static timed.c)
target_link_libraries(static TAU::tau_static)

# As projects' own FindTAU.cmake files do it.
find_library(OLD_LIBRARY NAMES TAU REQUIRED)
find_path(OLD_INCLUDE TAU.h REQUIRED)
add_executable(found timed.c)
target_compile_options(found PRIVATE -DPROFILING_ON -I${OLD_INCLUDE})
target_link_libraries(found ${OLD_LIBRARY})

if(WITH_MPI)
  find_package(MPI REQUIRED)
  add_executable(parallel timed.c)
  target_compile_definitions(parallel PRIVATE WITH_MPI)
  target_link_libraries(parallel MPI::MPI_C TAU::mpi)
endif()
