// The JSON of modules and witnesses. docs/json.md has the schema.

#ifndef WITNESS_LIB_DRIVER_JSON_H
#define WITNESS_LIB_DRIVER_JSON_H

#include "Session.h"
#include "witness/Link/Symbols.h"
#include "llvm/Support/JSON.h"

namespace witness {

/// Text from the input, which may not be UTF-8.
llvm::json::Value toJson(StringRef text);

/// Writes an object with the schema's version and the attributes from `fill`.
void writeJsonDocument(raw_ostream &os,
                       function_ref<void(llvm::json::OStream &)> fill);

/// Without `namer`, it leaves out what takes reading all of a stored module.
void writeWitness(llvm::json::OStream &json, const Witness &witness,
                  Provider &owner, SymbolNamer *namer = nullptr);

void writeModuleAsJson(const Module &module, Session &session, raw_ostream &os);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_JSON_H
