witness_add_layer(Link USES Mangle Text Verify Binary SOURCES
  Loading.cpp
  Names.cpp
  Provider.cpp
  SearchPath.cpp
)
