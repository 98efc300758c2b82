witness_add_layer(Harness USES Text Verify Binary SOURCES
  Expectations.cpp
  RoundTrip.cpp
)
