// Compiles LLVM IR to machine code with the toolchain's clang.

#include "witness/Toolchain/Objects.h"
#include "Installation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

using namespace witness;

static Invocation optimizingClang(const Installation &installation,
                                  ArrayRef<std::string> flags) {
  return Invocation{{installation.program("clang"), "-c", "-O2", "-fPIC", "-w",
                     "-fno-color-diagnostics"}}
      .add(flags);
}

/// Gives the path of its bitcode, which is optimized only once it is linked.
static absl::StatusOr<std::string> compileLibrary(Installation &installation,
                                                  StringRef library,
                                                  ArrayRef<std::string> flags) {
  Strings identity = flags.vec();
  identity.push_back(library.str());
  absl::StatusOr<BuildFolder> folder =
      installation.openFolder("objects/" + digest(identity));
  if (!folder.ok())
    return folder.status();
  std::string source = *folder / "library.c", bitcode = *folder / "library.bc";
  BuildStep step(bitcode + ".json", identity);
  if (step.lastResult())
    return bitcode;
  absl::Status status = writeText(source, library);
  if (status.ok())
    status = installation
                 .run(optimizingClang(installation, flags)
                          .add({"-emit-llvm", "-Xclang", "-disable-llvm-passes",
                                source, "-o", bitcode}),
                      "compile the runtime")
                 .status();
  if (!status.ok())
    return status;
  step.finish({}, {bitcode});
  return bitcode;
}

absl::StatusOr<std::string>
witness::compileObject(Toolchain &toolchain, StringRef ir, StringRef library,
                       ArrayRef<std::string> flags) {
  Installation &installation = toolchain.installation();
  Installation::Activity activity(installation, "Compiling to machine code");
  absl::StatusOr<std::string> bitcode =
      compileLibrary(installation, library, flags);
  if (!bitcode.ok())
    return bitcode;
  llvm::SmallString<128> source;
  if (std::error_code error =
          llvm::sys::fs::createUniqueFile(*bitcode + "-%%%%%%%%.ll", source))
    return absl::UnavailableError("cannot write beside '" + *bitcode +
                                  "': " + error.message());
  llvm::FileRemover remover(source);
  // Else the object would hold the name of that file, and differ from run to
  // run.
  if (absl::Status status =
          writeText(source, ("source_filename = \"derivatives\"\n" + ir).str());
      !status.ok())
    return status;
  return installation.run(
      optimizingClang(installation, flags)
          .add({"-Xclang", "-mlink-builtin-bitcode", "-Xclang", *bitcode,
                std::string(source), "-o", "-"}),
      "compile the LLVM IR");
}
