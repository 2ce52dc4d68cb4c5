# libkarst, with the core in it, for games that build with CMake. docs/clients.md shows its use.
cmake_minimum_required(VERSION 3.18)
project(karst C)

option(BUILD_SHARED_LIBS "Build libkarst as a shared library" ON)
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
add_library(karst ${sources} "${generated}/proto/karst.pb-c.c" "${generated}/cube_cases.h")
set_target_properties(karst karst_make_cases PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_include_directories(karst PUBLIC "${root}/core" "${root}/client-lib" PRIVATE "${root}" "${generated}")
# Asserts would print and abort within a game.
target_compile_definitions(karst PRIVATE NDEBUG)
target_compile_options(karst PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-fno-math-errno>)

foreach(need IN ITEMS "zstd;zstd.h" "sodium;sodium.h" "protobuf-c;protobuf-c/protobuf-c.h")
  list(POP_FRONT need name header)
  find_path(KARST_${name}_HEADERS "${header}" REQUIRED)
  find_library(KARST_${name}_LIBRARY NAMES ${name} lib${name} REQUIRED)
  target_include_directories(karst SYSTEM PRIVATE "${KARST_${name}_HEADERS}")
  target_link_libraries(karst PRIVATE "${KARST_${name}_LIBRARY}")
endforeach()

if(WIN32)
  set_target_properties(karst PROPERTIES PREFIX "")
  target_compile_definitions(karst PRIVATE _WIN32_WINNT=0x0A00 _CRT_NONSTDC_NO_WARNINGS
    __USE_MINGW_ANSI_STDIO=1 "$<$<BOOL:${BUILD_SHARED_LIBS}>:KARST_API=__declspec(dllexport)>")
  target_link_libraries(karst PRIVATE ws2_32 advapi32 $<$<BOOL:${MINGW}>:-static-libgcc>)
else()
  find_package(Threads REQUIRED)
  target_compile_definitions(karst PRIVATE _POSIX_C_SOURCE=200809L)
  target_link_libraries(karst PRIVATE Threads::Threads m)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  foreach(example IN ITEMS fetch_tiles game_server)
    add_executable(${example} examples/${example}.c)
    target_link_libraries(${example} karst)
  endforeach()
endif()
