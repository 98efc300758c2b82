// Recognizes the files that people pass by mistake.

#ifndef WITNESS_LIB_TEXT_INPUTKIND_H
#define WITNESS_LIB_TEXT_INPUTKIND_H

#include "witness/Support/Diagnostics.h"

namespace witness {

/// Reports a file that is not UTF-8 text with line feeds, such as a `.sib`, and
/// says how to get SIL. Returns whether it did.
bool diagnoseForeignFormat(StringRef text, Location start, StringRef fileName,
                           Diagnostics &diagnostics);

/// The same for Swift source.
bool diagnoseSwiftSource(StringRef text, Location start, StringRef fileName,
                         Diagnostics &diagnostics);

} // namespace witness

#endif // WITNESS_LIB_TEXT_INPUTKIND_H
