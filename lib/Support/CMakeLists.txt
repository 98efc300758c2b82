witness_add_layer(Support SOURCES
  DiagnosticPrinter.cpp
  Diagnostics.cpp
  Parallel.cpp
  SourceManager.cpp
  Status.cpp
  Store.cpp
  TextBuffer.cpp
)

find_package(Threads REQUIRED)
target_link_libraries(WitnessSupport PRIVATE Threads::Threads)
