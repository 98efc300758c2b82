find_package(FlatBuffers REQUIRED CONFIG GLOBAL)

# Generated headers insist on the exact FlatBuffers version, so they stay private.
set(schema ${PROJECT_SOURCE_DIR}/grammar/module.fbs)
add_custom_command(
  OUTPUT generated/module_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o generated ${schema}
  DEPENDS ${schema})

witness_add_layer(Binary USES IR SOURCES
  CheckedFile.cpp
  Decoder.cpp
  FileImage.cpp
  Items.cpp
  StoredModule.cpp
  Writer.cpp
  generated/module_generated.h
)
target_include_directories(WitnessBinary SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(WitnessBinary PRIVATE $<BUILD_INTERFACE:flatbuffers::flatbuffers>)
