witness_add_layer(Transform USES IR Mangle SOURCES
  Conformances.cpp
  Dispatch.cpp
  Namespaces.cpp
  Program.cpp
  Specializer.cpp
  SymbolUses.cpp
)
