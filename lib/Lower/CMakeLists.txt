witness_add_layer(Lower USES IR Verify Eval Link SOURCES
  Arithmetic.cpp
  Calls.cpp
  FunctionLowering.cpp
  Instructions.cpp
  IRWriter.cpp
  ModuleLowering.cpp
  NativeTypes.cpp
)
