# LLVM's package refuses every version but its own, so "19 or later" cannot be
# asked for. Debian, Ubuntu and Homebrew keep each version in its own prefix.
file(GLOB llvm_prefixes /usr/lib/llvm-19 /usr/lib/llvm-[2-9][0-9]
     /opt/homebrew/opt/llvm /usr/local/opt/llvm)
find_package(LLVM REQUIRED CONFIG HINTS ${llvm_prefixes})
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "LLVM 19 or later is needed, but ${LLVM_DIR} holds "
                      "${LLVM_PACKAGE_VERSION}. Set LLVM_DIR to a newer one.")
endif()

find_package(absl REQUIRED CONFIG)

# Loading Abseil's shared libraries takes longer than reading a small module.
# Debian's archives are not position-independent, so only executables get them.
add_library(WitnessAbseil INTERFACE)
set(absl_shared "absl::flat_hash_map;absl::flat_hash_set;absl::statusor")
file(GLOB absl_archives "${absl_DIR}/../../libabsl_*.a")
if(WITNESS_STATIC_TOOL AND absl_archives AND NOT APPLE)
  set(is_executable "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  target_link_libraries(WitnessAbseil INTERFACE
    "$<IF:${is_executable},$<LINK_GROUP:RESCAN,${absl_archives}>,${absl_shared}>")
else()
  target_link_libraries(WitnessAbseil INTERFACE ${absl_shared})
endif()
