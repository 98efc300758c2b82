witness_add_layer(IR SOURCES
  Body.cpp
  Canonicalizer.cpp
  Context.cpp
  DiagnosticPrinter.cpp
  Diagnostics.cpp
  FunctionType.cpp
  Linkage.cpp
  Module.cpp
  Opcode.cpp
  Phrase.cpp
  Signature.cpp
  SourceManager.cpp
  Type.cpp
  TypePrinter.cpp
  Witness.cpp
)
