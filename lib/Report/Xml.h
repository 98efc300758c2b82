// Users' names as XML text.

#ifndef WITNESS_LIB_REPORT_XML_H
#define WITNESS_LIB_REPORT_XML_H

#include "witness/Support/LLVM.h"

#include <string>

namespace witness {

/// For an element's content or an attribute's value. What XML cannot hold is
/// escaped as in diagnostics.
std::string escapeXml(StringRef text);

} // namespace witness

#endif // WITNESS_LIB_REPORT_XML_H
