// Reads all items of a stored module.

#ifndef WITNESS_LIB_BINARY_ITEMS_H
#define WITNESS_LIB_BINARY_ITEMS_H

#include "Decoder.h"

namespace witness {

/// After a fault in `file`, both leave a module that must not be used.
void readItems(Module &module, stored::CheckedFile &file, Decoder &decoder);
void readItemsOnThreads(Module &module, stored::CheckedFile &file,
                        unsigned threads);

} // namespace witness

#endif // WITNESS_LIB_BINARY_ITEMS_H
