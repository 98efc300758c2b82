// Builds the shared libraries through which C functions are called.

#ifndef WITNESS_LIB_TOOLCHAIN_CLIBRARIES_H
#define WITNESS_LIB_TOOLCHAIN_CLIBRARIES_H

#include "CWrappers.h"

namespace witness {

/// The text of CServer.c. The build generates it.
extern const char cServerSource[];

/// The wrappers of some declarations, named by `wrapperName`.
struct CLibraries {
  struct Entry {
    /// Why it cannot be called, or empty.
    std::string error;
    bool isHarmless = false;
    bool isExternal = false;
  };

  std::vector<Entry> entries;
  /// The harmless wrappers, for this process.
  std::string harmless;
  /// All wrappers, linked to the C targets, and the program that loads them.
  std::string all, server;
  /// The first error in the C targets' files. The other files are used.
  std::string targetError;
};

/// Builds only what has changed, in a folder that belongs to `sources`.
CLibraries buildCLibraries(Installation &installation,
                           const BuildFolder &folder, const CSources &sources,
                           const CSources::Scope &scope,
                           ArrayRef<CDeclaration> declarations);

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_CLIBRARIES_H
