# cmake -Droot=<project> -Dinputs=<file>;... -Doutput=<file> -P Embed.cmake
#
# Writes the hash of the inputs and the text of CServer.c as C++ constants.

set(hashes "")
foreach(input IN LISTS inputs)
  file(SHA1 ${root}/${input} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA1 fingerprint "${hashes}")
file(READ ${root}/lib/Toolchain/CServer.c server)
file(WRITE ${output} "namespace witness {
extern const char sourceFingerprint[] = \"${fingerprint}\";
extern const char cServerSource[] = R\"source(${server})source\";
} // namespace witness
")
