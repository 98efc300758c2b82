// `gradcheck --json`. docs/json.md has the schema.

#ifndef WITNESS_LIB_DRIVER_GRADCHECK_JSONREPORT_H
#define WITNESS_LIB_DRIVER_GRADCHECK_JSONREPORT_H

#include "../LoadedProgram.h"
#include "witness/Report/Finding.h"

namespace witness {

void writeFindingsAsJson(ArrayRef<Finding> findings, LoadedProgram &program,
                         uint64_t seed, raw_ostream &os);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_GRADCHECK_JSONREPORT_H
