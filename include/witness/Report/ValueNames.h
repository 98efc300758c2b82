// What reports call the parameters and results of a function.

#ifndef WITNESS_REPORT_VALUENAMES_H
#define WITNESS_REPORT_VALUENAMES_H

#include "witness/Transform/Program.h"

#include <string>

namespace witness {

/// A name for each parameter, as `x`, or else as `#0`.
SmallVector<std::string> nameParameters(Program &program,
                                        const FunctionRef &function,
                                        const Module *client);

/// A name for each semantic result: `value`, or `value.0` and so on, and then
/// those of the inout parameters.
SmallVector<std::string> nameResults(Context &context, TypeId function,
                                     ArrayRef<std::string> parameterNames);

} // namespace witness

#endif // WITNESS_REPORT_VALUENAMES_H
