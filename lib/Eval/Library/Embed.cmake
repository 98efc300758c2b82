# cmake -Dinputs=<file>;... -Doutput=<file> -P Embed.cmake
#
# Writes a C++ function that gives the bytes of each stored module by its name.

set(text "#include \"llvm/ADT/StringRef.h\"
namespace witness::eval {
llvm::StringRef embeddedModule(llvm::StringRef name) {
")
foreach(input IN LISTS inputs)
  cmake_path(GET input STEM name)
  file(READ ${input} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND text "  alignas(16) static constexpr char bytesOf${name}[] = \"${bytes}\";
  if (name == \"${name}\")
    return {bytesOf${name}, sizeof(bytesOf${name}) - 1};
")
endforeach()
file(WRITE ${output} "${text}  return {};
}
} // namespace witness::eval
")
