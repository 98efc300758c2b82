# The options that every target of the project is compiled with.
function(witness_configure_target target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers
    -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections
    $<$<BOOL:${WITNESS_WERROR}>:-Werror>)
  # GCC sees uninitialized values inside absl::StatusOr and llvm::SmallDenseMap.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # It fires on `"text" + std::string` (GCC bug 105329).
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# Enters the folders of those of these layers that are not defined yet.
function(witness_require_layers)
  foreach(layer IN LISTS ARGN)
    if(NOT layer MATCHES "^[A-Za-z]+$" OR NOT IS_DIRECTORY ${PROJECT_SOURCE_DIR}/lib/${layer})
      message(FATAL_ERROR "There is no layer '${layer}'. Each is a folder in lib.")
    elseif(NOT TARGET Witness::${layer})
      add_subdirectory(${PROJECT_SOURCE_DIR}/lib/${layer} ${PROJECT_BINARY_DIR}/lib/${layer})
    endif()
  endforeach()
endfunction()

# witness_add_layer(<layer> [SHARED] SOURCES <file>... [USES <layer>...])
#
# Defines the library Witness<layer>, also known as Witness::<layer>, and installs it with its
# headers as the package's component <layer>. A shared layer keeps what it uses to itself.
function(witness_add_layer layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED" "" "SOURCES;USES")
  witness_require_layers(${arg_USES})

  set(target Witness${layer})
  if(arg_SHARED)
    add_library(${target} SHARED ${arg_SOURCES})
    set(scope PRIVATE)
    set(export WitnessSharedTargets)
  else()
    add_library(${target} STATIC ${arg_SOURCES})
    set(scope PUBLIC)
    set(export WitnessTargets)
    target_compile_features(${target} PUBLIC cxx_std_20)
  endif()
  add_library(Witness::${layer} ALIAS ${target})
  set_property(GLOBAL APPEND PROPERTY WITNESS_BUILT_LAYERS ${layer})
  witness_configure_target(${target})
  # With hidden symbols, code for a shared library is as direct as that for the tool.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${layer} POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(${target} SYSTEM ${scope} "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")
  list(TRANSFORM arg_USES PREPEND Witness::)
  target_link_libraries(${target} ${scope} ${arg_USES} LLVMSupport
    $<BUILD_INTERFACE:WitnessAbseil> "$<INSTALL_INTERFACE:${absl_shared}>")

  # The hot paths are many small functions, and GCC's default budget for inlining runs out.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND layer MATCHES "^(Support|IR|Mangle|Text|Verify|Binary|Eval|CAPI)$")
    target_compile_options(${target} PRIVATE --param=inline-unit-growth=150
      --param=max-inline-insns-auto=60 --param=large-function-growth=200)
  endif()

  if(WITNESS_INSTALL)
    install(TARGETS ${target} EXPORT ${export})
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/witness/${layer} OPTIONAL
            DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/witness)
  endif()
endfunction()

# witness_add_unit_test(<layer> [NAME <name>] SOURCES <file>... [USES <layer>...])
#
# Defines the GoogleTest program <name>Tests, which links that layer and only
# the others that are named. The name is the layer's unless it is given.
function(witness_add_unit_test layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME" "SOURCES;USES")
  if(NOT arg_NAME)
    set(arg_NAME ${layer})
  endif()
  foreach(used IN LISTS layer arg_USES)
    if(NOT TARGET Witness::${used})
      return()
    endif()
  endforeach()
  set(target ${arg_NAME}Tests)
  add_executable(${target} ${arg_SOURCES})
  witness_configure_target(${target})
  # Tests spend their time in the library, and their build time in templates.
  target_compile_options(${target} PRIVATE -O0)
  # In a unity build GCC takes a test file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/test/unit)
  target_compile_definitions(${target} PRIVATE
    WITNESS_TEST_DIR="${PROJECT_SOURCE_DIR}/test")
  list(TRANSFORM arg_USES PREPEND Witness::)
  target_link_libraries(${target} PRIVATE
    Witness::${layer} ${arg_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${arg_NAME} COMMAND ${target} --gtest_brief=1)
endfunction()
