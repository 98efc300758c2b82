witness_add_layer(Driver USES Mangle Text Verify Binary Link Frontend Eval Report Lower Harness
                  Toolchain Differentiate SOURCES
  Command.cpp
  Compile.cpp
  Demangle.cpp
  Diff.cpp
  Differentiate.cpp
  Driver.cpp
  Emit.cpp
  Explain.cpp
  Gradcheck/Gradcheck.cpp
  Gradcheck/JsonReport.cpp
  Gradcheck/Points.cpp
  Gradcheck/Quarantine.cpp
  Gradcheck/Reproducer.cpp
  Json.cpp
  Link.cpp
  List.cpp
  LoadedProgram.cpp
  Lookup.cpp
  Overlap.cpp
  Process.cpp
  Reduce.cpp
  Run.cpp
  Session.cpp
  Show/FunctionNames.cpp
  Show/Graph.cpp
  Show/Listing.cpp
  Show/Show.cpp
  SwiftInputs.cpp
)
target_compile_definitions(WitnessDriver PRIVATE WITNESS_VERSION="${PROJECT_VERSION}")
