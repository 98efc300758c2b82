# The options that every target of the project is compiled with.
function(witness_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers
    -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections
    $<$<BOOL:${WITNESS_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # It fires on `"text" + std::string` (GCC bug 105329).
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# witness_add_layer(<layer> SOURCES <file>... [USES <layer>...])
#
# Defines the library Witness<layer>, also known as Witness::<layer>.
function(witness_add_layer layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  set(target Witness${layer})
  add_library(${target} STATIC ${arg_SOURCES})
  add_library(Witness::${layer} ALIAS ${target})
  witness_configure_target(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(${target} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  list(TRANSFORM arg_USES PREPEND Witness::)
  target_link_libraries(${target} PUBLIC ${arg_USES} LLVMSupport WitnessAbseil)
endfunction()

# witness_add_unit_test(<layer> SOURCES <file>... [USES <layer>...])
#
# Defines the GoogleTest program <layer>Tests, which links that layer and only
# the others that are named.
function(witness_add_unit_test layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  set(target ${layer}Tests)
  add_executable(${target} ${arg_SOURCES})
  witness_configure_target(${target})
  # Tests spend their time in the library, and their build time in templates.
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/test/unit)
  target_compile_definitions(${target} PRIVATE
    WITNESS_TEST_DIR="${PROJECT_SOURCE_DIR}/test")
  list(TRANSFORM arg_USES PREPEND Witness::)
  target_link_libraries(${target} PRIVATE
    Witness::${layer} ${arg_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${layer} COMMAND ${target} --gtest_brief=1)
endfunction()
