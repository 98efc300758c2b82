witness_add_layer(Link USES Mangle Text Verify Binary SOURCES
  BodyChanges.cpp
  Describe.cpp
  Diff.cpp
  Explain.cpp
  Linker.cpp
  LinkerLog.cpp
  Loading.cpp
  Names.cpp
  Provider.cpp
  Reduce.cpp
  ResolveTypes.cpp
  ResolveWitnesses.cpp
  SearchPath.cpp
  StandardWitnesses.cpp
  Symbols.cpp
)
