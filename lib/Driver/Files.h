// Reading the tool's inputs and writing its outputs.

#ifndef WITNESS_LIB_DRIVER_FILES_H
#define WITNESS_LIB_DRIVER_FILES_H

#include "witness/Frontend/Output.h"
#include "witness/Link/Loading.h"

namespace witness {

inline absl::Status writeOutput(StringRef path, FileWriter write) {
  return writeFile(path, write, /*handleSignals=*/true);
}

} // namespace witness

#endif // WITNESS_LIB_DRIVER_FILES_H
