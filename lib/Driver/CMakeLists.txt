witness_add_layer(Driver USES Mangle Text Verify Binary Link Frontend Harness SOURCES
  Command.cpp
  Demangle.cpp
  Diff.cpp
  Driver.cpp
  Emit.cpp
  Explain.cpp
  Json.cpp
  Link.cpp
  List.cpp
  Lookup.cpp
  Process.cpp
  Session.cpp
)
target_compile_definitions(WitnessDriver PRIVATE WITNESS_VERSION="${PROJECT_VERSION}")
