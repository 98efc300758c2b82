// Writing outputs so that a failure loses nothing.

#ifndef WITNESS_LIB_DRIVER_FILES_H
#define WITNESS_LIB_DRIVER_FILES_H

#include "witness/Link/Loading.h"

namespace witness {

/// `-` is standard output. A regular file, also behind a symbolic link, is
/// replaced in one step and only if all went well. If the reader of a pipe has
/// gone away, the status is Cancelled.
absl::Status writeOutput(StringRef path,
                         function_ref<absl::Status(raw_ostream &)> write);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_FILES_H
