# client-lib/CMakeLists.txt includes this if KARST_LOCAL is on. docs/local.md shows its use.

file(GLOB local_sources CONFIGURE_DEPENDS "${root}/base/*.c" "${root}/proto/*/*.c"
  "${root}/runtime/*.c" "${root}/runtime/*/*.c" "${root}/client-lib/local/*.c")
list(REMOVE_ITEM local_sources ${sources})
list(FILTER local_sources EXCLUDE REGEX "/postgres[a-z_]*\\.c$")

file(GLOB presets CONFIGURE_DEPENDS "${root}/runtime/layout/presets/*.yaml")
add_custom_command(
  OUTPUT "${generated}/presets.inc"
  COMMAND sh "${root}/runtime/layout/embed_presets.sh" ${presets} > presets.inc
  DEPENDS "${root}/runtime/layout/embed_presets.sh" ${presets}
  WORKING_DIRECTORY "${generated}")

# Cached tiles are keyed by the code that made them. This hash is not worked out as the Makefile's is,
# so a cache.db that the one build wrote is of no use to the other, and does no harm.
file(GLOB_RECURSE hashed "${root}/core/*.[ch]" "${root}/core/*.inc" "${root}/base/*.[ch]"
  "${root}/proto/*.[ch]" "${root}/proto/*.proto" "${root}/runtime/*.[ch]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hashed})
set(hash "")
foreach(path IN LISTS hashed)
  file(SHA256 "${path}" part)
  string(SHA256 hash "${hash}${part}")
endforeach()
string(SUBSTRING "${hash}" 0 16 hash)
file(CONFIGURE OUTPUT "${generated}/source_hash.h" CONTENT "#define KARSTD_SOURCE_HASH UINT64_C(0x${hash})\n")

add_library(karst-local ${local_sources} "${generated}/presets.inc")
target_include_directories(karst-local PUBLIC "${root}/client-lib/local")
karst_link_needs(karst-local PRIVATE uv:uv.h sqlite3:sqlite3.h yaml:yaml.h jansson:jansson.h png:png.h
  z:zlib.h)
if(WIN32)
  target_compile_definitions(karst-local PRIVATE _POSIX_THREAD_SAFE_FUNCTIONS) # For gmtime_r.
  # A static libuv needs these.
  target_link_libraries(karst-local PRIVATE iphlpapi psapi userenv)
elseif(NOT APPLE)
  # The runtime is bound to this library's own core, even if an older libkarst is loaded first.
  target_link_options(karst-local PRIVATE LINKER:-Bsymbolic-functions)
endif()
