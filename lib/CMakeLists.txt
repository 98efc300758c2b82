witness_require_layers(Support ${WITNESS_LAYERS})
if(NOT WITNESS_LAYERS)
  witness_require_layers(IR Mangle Text Verify Transform Binary Toolchain Eval Link Report Optimize
                         Differentiate Runtime Lower Harness Frontend CAPI Driver)
endif()
