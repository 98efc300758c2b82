witness_add_layer(IR SOURCES
  Body.cpp
  CallTypes.cpp
  Canonicalizer.cpp
  Context.cpp
  DiagnosticPrinter.cpp
  Diagnostics.cpp
  FunctionType.cpp
  Linkage.cpp
  Module.cpp
  Opcode.cpp
  Parallel.cpp
  Phrase.cpp
  Signature.cpp
  SourceManager.cpp
  Transfer.cpp
  Type.cpp
  TypePrinter.cpp
  Witness.cpp
)

find_package(Threads REQUIRED)
target_link_libraries(WitnessIR PRIVATE Threads::Threads)
