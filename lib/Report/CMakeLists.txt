witness_add_layer(Report USES Eval Link SOURCES
  Baseline.cpp
  Finding.cpp
  Plot.cpp
  Selection.cpp
  SwiftSources.cpp
  Text.cpp
  ValueNames.cpp
  XUnit.cpp
  Xml.cpp
)
