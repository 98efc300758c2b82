witness_add_layer(Driver USES Mangle Text Verify Binary Link Harness SOURCES
  Command.cpp
  Demangle.cpp
  Driver.cpp
  Files.cpp
  Process.cpp
  Session.cpp
)
target_compile_definitions(WitnessDriver PRIVATE WITNESS_VERSION="${PROJECT_VERSION}")
