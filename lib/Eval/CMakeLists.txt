witness_add_layer(Eval USES IR Mangle Verify SOURCES
  Builtins.cpp
  Primitives.cpp
  Scalar.cpp
)
