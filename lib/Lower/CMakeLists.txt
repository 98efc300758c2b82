witness_add_layer(Lower USES IR Transform Verify Eval Link SOURCES
  Calls.cpp
  FunctionLowering.cpp
  IRWriter.cpp
  Instructions.cpp
  ModuleLowering.cpp
  NativeTypes.cpp
  ScalarBuiltins.cpp
)
