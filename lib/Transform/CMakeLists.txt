witness_add_layer(Transform USES IR SOURCES
  SymbolUses.cpp
)
