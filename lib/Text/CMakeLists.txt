witness_add_layer(Text USES IR Mangle SOURCES
  BodyParser.cpp
  DeclarationParser.cpp
  InputKind.cpp
  Lexer.cpp
  LineCache.cpp
  MemberText.cpp
  ModuleParser.cpp
  Parser.cpp
  PhraseParser.cpp
  Printer.cpp
  SwiftLiterals.cpp
  TableParser.cpp
  TypeCaches.cpp
  TypeParser.cpp
)
