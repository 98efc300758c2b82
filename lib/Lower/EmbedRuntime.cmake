# cmake -Droot=<project> -Doutput=<file> -P EmbedRuntime.cmake
#
# Writes the runtime, with its own headers in place, as a C++ constant.

file(READ ${root}/lib/Runtime/Runtime.c source)
foreach(header Runtime.h Runtime.def)
  file(READ ${root}/include/witness/Runtime/${header} text)
  string(REPLACE "#include \"witness/Runtime/${header}\"" "${text}" source "${source}")
endforeach()
file(WRITE ${output} "#include \"witness/Lower/Lower.h\"
llvm::StringRef witness::runtimeSource() { return R\"source(${source})source\"; }
")
