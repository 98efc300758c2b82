witness_add_layer(Mangle SOURCES
  Choices.cpp
  Demangler.cpp
  Filter.cpp
  Identifiers.cpp
  Immediates.cpp
  LoweredFunctions.cpp
  Operands.cpp
  Parser.cpp
  Printer.cpp
  Punycode.cpp
  Rules.cpp
  StandardTypes.cpp
)
