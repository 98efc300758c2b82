witness_add_layer(IR SOURCES
  Body.cpp
  Builder.cpp
  CallTypes.cpp
  Canonicalizer.cpp
  Context.cpp
  DeclarationBuilder.cpp
  DiagnosticPrinter.cpp
  Diagnostics.cpp
  FunctionBuilder.cpp
  FunctionType.cpp
  InstructionHelpers.cpp
  ItemRuns.cpp
  Linkage.cpp
  Module.cpp
  Opcode.cpp
  OperandLayout.cpp
  Parallel.cpp
  Phrase.cpp
  Pipeline.cpp
  Signature.cpp
  SourceManager.cpp
  Status.cpp
  Store.cpp
  TextBuffer.cpp
  Type.cpp
  TypeBuilder.cpp
  TypeInterning.cpp
  TypePrinter.cpp
  Witness.cpp
)

find_package(Threads REQUIRED)
target_link_libraries(WitnessIR PRIVATE Threads::Threads)
