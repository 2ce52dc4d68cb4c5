# libkarst, with the core in it, for games that build with CMake. docs/clients.md shows its use.
cmake_minimum_required(VERSION 3.18)
project(karst C)

option(BUILD_SHARED_LIBS "Build libkarst as a shared library" ON)
option(KARST_LOCAL "Build libkarst-local too, which needs libuv, SQLite, libyaml, Jansson and libpng" OFF)
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()

get_filename_component(root "${PROJECT_SOURCE_DIR}" DIRECTORY)
set(generated "${PROJECT_BINARY_DIR}/gen")
file(MAKE_DIRECTORY "${generated}")

find_program(KARST_PROTOC NAMES protoc-c protoc REQUIRED)
add_custom_command(
  OUTPUT "${generated}/proto/karst.pb-c.c" "${generated}/proto/karst.pb-c.h"
  COMMAND "${KARST_PROTOC}" "--c_out=${generated}" proto/karst.proto
  DEPENDS "${root}/proto/karst.proto"
  WORKING_DIRECTORY "${root}" VERBATIM)

# A cross build runs this through CMAKE_CROSSCOMPILING_EMULATOR.
add_executable(karst_make_cases "${root}/core/mesh/make_cases.c")
add_custom_command(
  OUTPUT "${generated}/cube_cases.h"
  COMMAND karst_make_cases > cube_cases.h
  DEPENDS karst_make_cases
  WORKING_DIRECTORY "${generated}")

file(GLOB sources CONFIGURE_DEPENDS
  "${root}/core/*.c" "${root}/core/*/*.c" "${root}/base/buffer.c" "${root}/base/problem.c"
  "${root}/base/table.c" "${root}/proto/*.c" "${root}/client-lib/*.c")
list(FILTER sources EXCLUDE REGEX "/make_cases\\.c$")

# Both libraries hold these objects. What is PUBLIC here applies to their own sources too.
add_library(karst_objects OBJECT ${sources} "${generated}/proto/karst.pb-c.c" "${generated}/cube_cases.h")
set(headers "${root}/core" "${root}/client-lib")
target_include_directories(karst_objects PUBLIC ${headers} "${root}" "${generated}")
# Asserts would print and abort within a game.
target_compile_definitions(karst_objects PUBLIC NDEBUG)
target_compile_options(karst_objects PUBLIC $<$<NOT:$<BOOL:${MSVC}>>:-fno-math-errno>
  $<$<NOT:$<BOOL:${MSVC}>>:-ffp-contract=off>)

# Each need is LIBRARY:HEADER.
function(karst_link_needs target scope)
  foreach(need IN LISTS ARGN)
    string(REPLACE ":" ";" need "${need}")
    list(POP_FRONT need name header)
    find_path(KARST_${name}_HEADERS "${header}" REQUIRED)
    find_library(KARST_${name}_LIBRARY NAMES ${name} lib${name} REQUIRED)
    target_include_directories(${target} SYSTEM ${scope} "${KARST_${name}_HEADERS}")
    target_link_libraries(${target} ${scope} "${KARST_${name}_LIBRARY}")
  endforeach()
endfunction()
karst_link_needs(karst_objects PUBLIC zstd:zstd.h sodium:sodium.h protobuf-c:protobuf-c/protobuf-c.h)

if(WIN32)
  target_compile_definitions(karst_objects PUBLIC _WIN32_WINNT=0x0A00 _CRT_NONSTDC_NO_WARNINGS
    __USE_MINGW_ANSI_STDIO=1 "$<$<BOOL:${BUILD_SHARED_LIBS}>:KARST_API=__declspec(dllexport)>")
  target_link_libraries(karst_objects PUBLIC ws2_32 advapi32 $<$<BOOL:${MINGW}>:-static-libgcc>)
else()
  find_package(Threads REQUIRED)
  target_compile_definitions(karst_objects PUBLIC _POSIX_C_SOURCE=200809L)
  target_link_libraries(karst_objects PUBLIC Threads::Threads m)
endif()

add_library(karst)
set(libraries karst)
if(KARST_LOCAL)
  include(local/local.cmake)
  list(APPEND libraries karst-local)
endif()
foreach(library IN LISTS libraries)
  target_link_libraries(${library} PRIVATE karst_objects)
  target_include_directories(${library} PUBLIC ${headers})
  if(WIN32)
    set_target_properties(${library} PROPERTIES PREFIX "")
  endif()
endforeach()
set_target_properties(${libraries} karst_objects karst_make_cases PROPERTIES
  C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  foreach(example IN ITEMS fetch_tiles game_server)
    add_executable(${example} examples/${example}.c)
    target_link_libraries(${example} karst)
  endforeach()
  if(KARST_LOCAL)
    add_executable(single_player examples/single_player.c)
    target_link_libraries(single_player karst-local)
  endif()
endif()
