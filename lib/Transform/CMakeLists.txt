witness_add_layer(Transform USES IR Mangle SOURCES
  CallLabels.cpp
  Conformances.cpp
  Dispatch.cpp
  MemoryLayout.cpp
  Namespaces.cpp
  Program.cpp
  Specializer.cpp
  SymbolUses.cpp
)
