// The `witness-opt run` command that shows a failure.

#ifndef WITNESS_LIB_DRIVER_GRADCHECK_REPRODUCER_H
#define WITNESS_LIB_DRIVER_GRADCHECK_REPRODUCER_H

#include "../LoadedProgram.h"
#include "witness/Report/Finding.h"

namespace witness {

/// It is quoted for a POSIX shell. `run` refuses inputs with faulty functions
/// unless it is told not to verify them.
std::string makeReproducer(Session &session, LoadedProgram &program,
                           const Finding &failure, bool hasFaultyFunctions);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_GRADCHECK_REPRODUCER_H
